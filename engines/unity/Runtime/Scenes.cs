using System;
using System.IO;
using System.Linq;
using UnityEngine.Events;
using UnityEngine.SceneManagement;

namespace Playmimic
{
    static class Scenes
    {
        public const int FramesToLoad = 2;  // The scene's Awake and Start, and the Start of what those create.

        public static int Active => SceneManager.GetActiveScene().buildIndex;

        /// <summary>The build index of the scene with this name, or whose path ends so.</summary>
        public static int Find(string name)
        {
            var paths = Enumerable.Range(0, SceneManager.sceneCountInBuildSettings).Select(SceneUtility.GetScenePathByBuildIndex).ToList();
            string ending = "/" + name.Replace('\\', '/');
            int index = paths.FindIndex(path => EndsWith("/" + path, ending) || EndsWith("/" + path, ending + ".unity"));
            if (index >= 0) return index;
            string names = string.Join(", ", paths.Select(path => Path.GetFileNameWithoutExtension(path)));
            throw new SettingException($"The build has no scene \"{name}\". It has {names}.");
        }

        /// <summary>
        /// Loads a scene in the next frame. `prepare` is called at once, and again after the old scenes' last
        /// OnDestroy, which may undo it, and before the new one's first Awake.
        /// </summary>
        public static void Load(int index, Action prepare)
        {
            UnityAction<Scene> onUnloaded = scene => prepare();
            UnityAction<Scene, LoadSceneMode> onLoaded = null;
            onLoaded = (scene, mode) =>
            {
                if (scene.buildIndex != index) return;  // The game was loading one too.
                SceneManager.sceneUnloaded -= onUnloaded;
                SceneManager.sceneLoaded -= onLoaded;
            };
            SceneManager.sceneUnloaded += onUnloaded;
            SceneManager.sceneLoaded += onLoaded;
            prepare();
            SceneManager.LoadScene(index);
        }

        static bool EndsWith(string path, string ending) => path.EndsWith(ending, StringComparison.OrdinalIgnoreCase);
    }
}

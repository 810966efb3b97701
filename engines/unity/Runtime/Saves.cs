using System;
using System.Collections;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.SceneManagement;
using Random = UnityEngine.Random;

namespace Playmimic
{
    /// <summary>Saves the game's own text together with what Unity and this package hold of a match.</summary>
    sealed class Saves
    {
        readonly Controls controls;
        readonly Clock clock;
        readonly Signals signals;
        Func<string> saveGame;
        Action<string> restoreGame;

        public Saves(Controls controls, Clock clock, Signals signals)
        {
            this.controls = controls;
            this.clock = clock;
            this.signals = signals;
        }

        public bool AreOffered => IsAlive(saveGame) && IsAlive(restoreGame);

        public void Offer(Func<string> save, Action<string> restore)
        {
            saveGame = save;
            restoreGame = restore;
        }

        /// <summary>Null if the game cannot save now.</summary>
        public string Save()
        {
            if (!AreOffered || Scenes.Active < 0) return null;  // A scene from a bundle could not be loaded again.
            var random = Random.state;
            string game = saveGame();
            Random.state = random;  // A match must go on alike whether or not it was saved.
            if (game == null) return null;
            return Json.Write(new Dictionary<string, object>
            {
                ["game"] = game,
                ["scene"] = Scenes.Active,
                ["level text"] = signals.LevelText,
                ["random"] = JsonUtility.ToJson(random),
                ["held"] = controls.Held,
                ["time"] = new[] { Time.timeScale, Time.fixedDeltaTime },
                ["frames"] = clock.MatchFrames,
                ["level"] = signals.EnteredLevel,
                ["place"] = signals.LastPlace,
            });
        }

        /// <summary>Yields for each frame that it needs. They are played before the saved state is put back.</summary>
        public IEnumerable Restore(string text)
        {
            var saved = Json.ReadObject(text);
            signals.LevelText = (string)saved.Part("level text");
            yield return null;  // A scene that the game has asked for cannot be called off, so it loads first.
            int scene = (int)(double)saved["scene"];
            if (Scenes.Active != scene || !AreOffered)
            {
                SceneManager.LoadScene(scene);
                for (int frame = 0; frame < Scenes.FramesToLoad; frame++) yield return null;
            }
            signals.DiscardErrors();  // Those frames are of no match.
            PutBack(saved);
        }

        void PutBack(Dictionary<string, object> saved)
        {
            // First, because the game's input callbacks run, and its restore must undo what they do.
            controls.Hold(Json.Floats(saved["held"]));
            clock.MatchFrames = (int)(double)saved["frames"];
            restoreGame((string)saved["game"]);

            Random.state = JsonUtility.FromJson<Random.State>((string)saved["random"]);
            float[] time = Json.Floats(saved["time"]);
            Time.timeScale = time[0];
            Time.fixedDeltaTime = time[1];
            signals.Discard();
            signals.EnterLevel((string)saved.Part("level"));
            signals.LastPlace = Json.Floats(saved["place"]);
        }

        // An offer ends when the script that made it is destroyed.
        static bool IsAlive(Delegate method) => method != null && (!(method.Target is UnityEngine.Object owner) || owner);
    }
}

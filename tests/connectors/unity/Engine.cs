// A stand-in for the parts of Unity that the package calls, which behaves as their documentation says.

using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using StandIn;

namespace Unity.Collections
{
    public struct NativeArray<T> : IDisposable where T : struct
    {
        internal T[] items;
        public T this[int at] => items[at];
        public void Dispose() { }
    }
}

namespace UnityEngine
{
    public struct Vector2 { public float x, y; public Vector2(float x, float y) { this.x = x; this.y = y; } }
    public struct Vector2Int { public int x, y; public Vector2Int(int x, int y) { this.x = x; this.y = y; } }
    public struct Vector3 { public float x, y, z; public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; } }

    public struct Rect
    {
        public float xMin, yMin, width, height;
        public Rect(float x, float y, float width, float height) { xMin = x; yMin = y; this.width = width; this.height = height; }
        public float xMax => xMin + width;
        public float yMax => yMin + height;
    }

    public class RangeAttribute : Attribute { public RangeAttribute(float min, float max) { } }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public enum RuntimeInitializeLoadType { BeforeSceneLoad }
    public class RuntimeInitializeOnLoadMethodAttribute : Attribute { public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType when) { } }
    public class UnityException : Exception { }
    public class WaitForEndOfFrame { }

    public class Object
    {
        internal bool isDestroyed, isKept;
        public static implicit operator bool(Object each) => each != null && !each.isDestroyed;
        public static void Destroy(Object each) => each.isDestroyed = true;
        public static void DontDestroyOnLoad(Object each) => each.isKept = true;
    }

    public class Transform { public Vector3 position, right = new Vector3(1, 0, 0), forward = new Vector3(0, 0, 1); }

    public class GameObject : Object
    {
        internal static readonly List<GameObject> All = new List<GameObject>();
        internal readonly List<MonoBehaviour> scripts = new List<MonoBehaviour>();
        public readonly Transform transform = new Transform();
        public string tag;

        public GameObject(string name) { All.Add(this); }

        public static GameObject FindWithTag(string tag) =>
            tag == "Player" || tag == "Respawn" ? All.Find(each => each.tag == tag) : throw new UnityException();

        public T AddComponent<T>() where T : MonoBehaviour
        {
            var script = (T)Activator.CreateInstance(typeof(T), true);
            script.gameObject = this;
            scripts.Add(script);
            script.Call("Awake");
            return script;
        }
    }

    public class MonoBehaviour : Object
    {
        public GameObject gameObject { get; internal set; }
        public Transform transform => gameObject.transform;

        public void StartCoroutine(IEnumerator routine)
        {
            if (routine.MoveNext()) Player.AtEndOfFrame.Add(routine);
        }

        internal void Call(string name)
        {
            try { GetType().GetMethod(name, BindingFlags.Instance | BindingFlags.NonPublic)?.Invoke(this, null); }
            catch (TargetInvocationException failure) { Application.Log(failure.InnerException); }
        }
    }

    public enum LogType { Error, Assert, Warning, Log, Exception }
    public enum StackTraceLogType { None, ScriptOnly }

    public static class Application
    {
        public delegate void LogCallback(string message, string trace, LogType type);
        public static event LogCallback logMessageReceivedThreaded;
        public static event Action<bool> focusChanged;
        public static bool runInBackground;
        public static int targetFrameRate;
        static StackTraceLogType traces;

        public static bool isBatchMode => Player.Has("-batchmode");
        public static void Quit() => Player.IsQuitting = true;
        public static StackTraceLogType GetStackTraceLogType(LogType type) => traces;
        public static void SetStackTraceLogType(LogType type, StackTraceLogType kind) => traces = kind;
        internal static void LoseFocus() => focusChanged?.Invoke(false);

        public static void Log(Exception failure)
        {
            var frame = new System.Diagnostics.StackTrace(failure, true).GetFrame(0);
            string file = System.IO.Path.GetFileName(frame.GetFileName());
            string trace = $"{failure.TargetSite.DeclaringType.Name}.{failure.TargetSite.Name} () (at Assets/{file}:{frame.GetFileLineNumber()})\n";
            logMessageReceivedThreaded?.Invoke($"{failure.GetType().Name}: {failure.Message}", traces == StackTraceLogType.None ? "" : trace, LogType.Exception);
        }
    }

    public static class Time
    {
        public static float captureDeltaTime, fixedDeltaTime = 0.02f, timeScale = 1;
        public static int frameCount { get; internal set; }
        public static float unscaledTime => Environment.TickCount / 1000f;
        public static float unscaledDeltaTime => 0.001f;
    }

    public static class Random
    {
        public struct State { internal uint word; }
        public static State state { get; set; } = new State { word = (uint)Environment.TickCount };
        public static void InitState(int seed) => state = new State { word = (uint)seed };

        public static int Range(int min, int max)
        {
            state = new State { word = state.word * 1664525 + 1013904223 };
            return min + (int)((state.word >> 8) % (max - min));
        }
    }

    public static class JsonUtility
    {
        public static string ToJson(object state) => $"{{\"s0\":{((Random.State)state).word}}}";
        public static T FromJson<T>(string json) => (T)(object)new Random.State { word = uint.Parse(json.Substring(6).TrimEnd('}')) };
    }

    public static class Input
    {
        public static float GetAxis(string name) => Check(name) == "Horizontal" && Player.PersonWalks ? 1 : 0;
        public static bool GetButton(string name) => Check(name) == null;  // The person's taps are shorter than a frame.
        public static bool GetButtonDown(string name) => Check(name) == "Fire1" && Player.PersonTaps && !Player.IsInputOver;

#if ENABLE_LEGACY_INPUT_MANAGER
        static string Check(string name) => new[] { "Horizontal", "Vertical", "Fire1" }.Contains(name) ? name : throw new ArgumentException(name);
#else
        static string Check(string name) => throw new InvalidOperationException("The Input Manager is off.");
#endif
    }

    public static class QualitySettings { public static int vSyncCount = 1; }
    public static class Screen { public static int width => 64; public static int height => 48; }

    public static class SystemInfo
    {
        public static Rendering.GraphicsDeviceType graphicsDeviceType =>
            Player.Has("-nographics") ? Rendering.GraphicsDeviceType.Null : Rendering.GraphicsDeviceType.Vulkan;
    }

    public class RenderTexture : Object
    {
        public static RenderTexture active;
        internal bool isDrawn;
        public static RenderTexture GetTemporary(int width, int height, int depthBuffer) => new RenderTexture();
        public static void ReleaseTemporary(RenderTexture texture) => texture.isDestroyed = true;
    }

    public class Camera : Object
    {
        public static Camera main;
        public static Camera[] allCameras => main ? new[] { main } : new Camera[0];
        public RenderTexture targetTexture;
        public void Render() => targetTexture.isDrawn = !Rendering.GraphicsSettings.currentRenderPipeline;
    }

    public enum TextureFormat { RGB24 }

    /// <summary>The world's upper half is red. Overlay UI, which only the screen has, makes the left half green.</summary>
    public class Texture2D : Object
    {
        public readonly int width, height;
        readonly byte[] bytes;

        public Texture2D(int width, int height, TextureFormat format, bool mipChain)
        {
            this.width = width;
            this.height = height;
            bytes = new byte[3 * width * height];
        }

        public void ReadPixels(Rect source, int x, int y)
        {
            bool isScreen = !RenderTexture.active;
            if (isScreen && !Player.IsScreenReadable) throw new InvalidOperationException("ReadPixels was called outside a drawing frame.");
            for (int at = 0; at < width * height; at++)
            {
                bytes[3 * at] = (byte)((isScreen || RenderTexture.active.isDrawn) && at / width >= height / 2 ? 255 : 0);
                bytes[3 * at + 1] = (byte)(isScreen && at % width < width / 2 ? 255 : 0);
            }
        }

        public Unity.Collections.NativeArray<T> GetRawTextureData<T>() where T : struct =>
            new Unity.Collections.NativeArray<T> { items = (T[])(object)bytes };
    }
}

namespace UnityEngine.Rendering
{
    public enum GraphicsDeviceType { Null, Vulkan }
    public static class GraphicsSettings { public static Object currentRenderPipeline => Player.Has("-pipeline") ? new Object() : null; }

    public class RenderPipeline
    {
#if UNITY_2022_3_OR_NEWER
        public class StandardRequest { public RenderTexture destination; }
        public static bool SupportsRenderRequest<T>(Camera camera, T request) => true;
        public static void SubmitRenderRequest<T>(Camera camera, T request) => (request as StandardRequest).destination.isDrawn = true;
#endif
    }
}

namespace UnityEngine.Events { public delegate void UnityAction<T>(T one); public delegate void UnityAction<T, U>(T one, U other); }
namespace UnityEngine.Scripting { public class AlwaysLinkAssemblyAttribute : Attribute { } }
namespace UnityEngine.Profiling { public static class Profiler { public static long GetTotalAllocatedMemoryLong() => 500000000; } }
namespace UnityEngine.PlayerLoop { public struct Update { } public struct PostLateUpdate { } }

namespace UnityEngine.LowLevel
{
    public struct PlayerLoopSystem
    {
        public delegate void UpdateFunction();
        public Type type;
        public PlayerLoopSystem[] subSystemList;
        public UpdateFunction updateDelegate;
    }

    public static class PlayerLoop
    {
        static PlayerLoopSystem current;
        public static PlayerLoopSystem GetCurrentPlayerLoop() => new PlayerLoopSystem { subSystemList = current.subSystemList.ToArray() };
        public static void SetPlayerLoop(PlayerLoopSystem loop) => current = loop;
    }
}

namespace UnityEngine.SceneManagement
{
    public enum LoadSceneMode { Single }

    public struct Scene
    {
        public int buildIndex { get; internal set; }
        public string name => Player.Scenes[buildIndex].Method.Name;
    }

    public static class SceneUtility
    {
        public static string GetScenePathByBuildIndex(int index) => $"Assets/Scenes/{new Scene { buildIndex = index }.name}.unity";
    }

    public static class SceneManager
    {
        public static event Events.UnityAction<Scene> sceneUnloaded;
        public static event Events.UnityAction<Scene, LoadSceneMode> sceneLoaded;
        static readonly Queue<int> asked = new Queue<int>();
        static Scene active;

        public static int sceneCountInBuildSettings => Player.Scenes.Length;
        public static Scene GetActiveScene() => active;
        public static void LoadScene(int index) => asked.Enqueue(index);

        internal static void LoadAsked()
        {
            while (asked.Count > 0)
            {
                foreach (var old in GameObject.All.Where(each => !each.isKept).ToList())
                {
                    old.scripts.ForEach(script => script.Call("OnDestroy"));
                    old.scripts.ForEach(Object.Destroy);
                    GameObject.All.Remove(old);
                }
                Camera.main = null;
                sceneUnloaded?.Invoke(active);
                active = new Scene { buildIndex = asked.Dequeue() };
                Player.Scenes[active.buildIndex]();
                sceneLoaded?.Invoke(active, LoadSceneMode.Single);
            }
        }
    }
}

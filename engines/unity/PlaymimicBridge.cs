// Lets playmimic play the scene that this component is in. It has not been run in Unity.

using System;
using System.Collections;
using System.Linq;
using System.Threading;
using Playmimic;
using UnityEngine;
using UnityEngine.SceneManagement;

public class PlaymimicBridge : MonoBehaviour
{
    const int FramesPerSecond = 60, MaxErrorsInAStep = 20;

    public string[] axes = { "Horizontal", "Vertical" };
    public string[] buttons = { "Fire1" };
    [Range(1, 60)] public int framesPerStep = 2;
    public float matchSeconds = 60;
    public bool is2D;
    [Tooltip("Where the player may be: x and z, or x and y in 2D. Empty for no bounds.")]
    public Rect bounds;
    [Tooltip("Zero for no pictures.")]
    public Vector2Int pictureSize = new Vector2Int(200, 150);

    /// <summary>The text of the level file that is to be played, or null.</summary>
    public static string Level { get; private set; }

    static PlaymimicBridge driver;
    State state = new State();
    float[] action, actionBefore, taps;
    Vector2 lastPlace;
    string levelName;
    Texture2D picture;

    // The game reads these in place of Input's. In an ordinary run they are Input's.
    // Under playmimic, a control that is not listed stays at rest.
    public static float GetAxis(string name) =>
        driver ? driver.action.Take(driver.axes.Length).ElementAtOrDefault(Array.IndexOf(driver.axes, name)) : Input.GetAxis(name);

    public static bool GetButton(string name) =>
        driver ? driver.IsDown(driver.action, name) : Input.GetButton(name);

    public static bool GetButtonDown(string name) =>
        driver ? GetButton(name) && !driver.IsDown(driver.actionBefore, name) : Input.GetButtonDown(name);

    public static void AddScore(float points)
    {
        if (driver) driver.state.reward += points;
    }

    public static void Note(string what)
    {
        if (driver) driver.state.events.Add(what);
    }

    public static void EnterLevel(string name)
    {
        if (driver) driver.levelName = name;
    }

    public static void Finish(bool won)
    {
        if (!driver) return;
        driver.state.over = true;
        driver.state.won = won;
    }

    bool HasPictures => pictureSize.x * pictureSize.y > 0 &&
        SystemInfo.graphicsDeviceType != UnityEngine.Rendering.GraphicsDeviceType.Null;

    void Awake()
    {
        // A reset loads the scene anew, with a second copy of this component in it.
        if (driver || !Link.IsWanted) return;
        driver = this;
        action = actionBefore = new float[axes.Length + buttons.Length];
        taps = new float[buttons.Length];
        DontDestroyOnLoad(gameObject);
        Application.runInBackground = true;
        Application.targetFrameRate = -1;
        QualitySettings.vSyncCount = 0;
        Time.captureFramerate = FramesPerSecond;
        Application.logMessageReceived += (message, trace, type) =>
        {
            // The build's own log goes to a file, unless it is run with -logFile -.
            if (type == LogType.Log || type == LogType.Warning || state.log.Count >= MaxErrorsInAStep) return;
            state.log.Add("ERROR: " + message + "\n" + trace);
        };
        StartCoroutine(Serve(SceneManager.GetActiveScene().buildIndex));
    }

    IEnumerator Serve(int scene)
    {
        using (var link = new Link(Greeting()))
        {
            for (var request = link.Receive(PersonsAction); request.kind != "quit"; request = link.Receive(PersonsAction))
            {
                bool isReset = request.kind == "reset";
                action = isReset ? new float[action.Length] : request.action;
                if (isReset) Restart(scene, request);
                for (int frame = 0; frame < (isReset ? 2 : framesPerStep) && !state.over; frame++)
                {
                    float due = Time.realtimeSinceStartup + 1f / FramesPerSecond;
                    yield return null;
                    actionBefore = action;
                    for (int at = 0; at < taps.Length; at++)
                        if (Input.GetButtonDown(buttons[at])) taps[at] = 1;
                    if (request.real_time)
                        Thread.Sleep(Math.Max(0, (int)(1000 * (due - Time.realtimeSinceStartup))));
                }
                if (isReset) state = new State { log = state.log };
                Report(link, request.pictures && HasPictures);
            }
        }
        Application.Quit();
    }

    void Restart(int scene, Request request)
    {
        Level = request.level;
        levelName = null;
        Time.timeScale = 1;
        state = new State();
        UnityEngine.Random.InitState(request.seed);
        SceneManager.LoadScene(scene);
    }

    Hello Greeting()
    {
        var hello = new Hello { rate = (float)FramesPerSecond / framesPerStep, match_seconds = matchSeconds };
        hello.restart = true;  // Static fields outlast a scene.
        if (bounds.width * bounds.height > 0)
            hello.bounds = new[] { new[] { bounds.xMin, bounds.yMin }, new[] { bounds.xMax, bounds.yMax } };
        if (HasPictures)
            hello.pictures.Add(new Picture { name = "rgb", height = pictureSize.y, width = pictureSize.x });
        hello.telemetry.Add(new Telemetry { name = "position", size = 2 });
        hello.telemetry.Add(new Telemetry { name = "direction", size = 2 });
        hello.controls.AddRange(axes.Select(axis => new Control { name = axis, kind = "axis" }));
        hello.controls.AddRange(buttons.Select(button => new Control { name = button, kind = "button" }));
        return hello;
    }

    void Report(Link link, bool withPicture)
    {
        var player = GameObject.FindWithTag("Player");  // None while it waits to respawn.
        Vector2 direction = Vector2.zero;
        if (player)
        {
            lastPlace = OnMap(player.transform.position);
            direction = OnMap(is2D ? player.transform.right : player.transform.forward);
            state.position = new[] { lastPlace.x, lastPlace.y };
        }
        state.telemetry.AddRange(new[] { lastPlace.x, lastPlace.y, direction.x, direction.y });
        state.level = levelName;
        if (withPicture) link.Send(state, TakePicture());
        else link.Send(state);
        state = new State();
    }

    byte[] TakePicture()
    {
        var camera = Camera.main;
        var target = RenderTexture.GetTemporary(pictureSize.x, pictureSize.y, 24);
        camera.targetTexture = RenderTexture.active = target;
        camera.Render();
        picture = picture ? picture : new Texture2D(pictureSize.x, pictureSize.y, TextureFormat.RGB24, false);
        picture.ReadPixels(new Rect(0, 0, pictureSize.x, pictureSize.y), 0, 0);
        camera.targetTexture = RenderTexture.active = null;
        RenderTexture.ReleaseTemporary(target);

        byte[] bottomUp = picture.GetRawTextureData(), topDown = new byte[bottomUp.Length];
        int row = 3 * pictureSize.x;
        for (int y = 0; y < pictureSize.y; y++)
            Buffer.BlockCopy(bottomUp, y * row, topDown, (pictureSize.y - 1 - y) * row, row);
        return topDown;
    }

    float[] PersonsAction()
    {
        var presses = buttons.Select((button, at) => Input.GetButton(button) ? 1 : taps[at]).ToArray();
        Array.Clear(taps, 0, taps.Length);
        return axes.Select(Input.GetAxis).Concat(presses).ToArray();
    }

    bool IsDown(float[] values, string button) =>
        values.Skip(axes.Length).ElementAtOrDefault(Array.IndexOf(buttons, button)) > 0.5f;

    Vector2 OnMap(Vector3 point) => new Vector2(point.x, is2D ? point.y : point.z);
}

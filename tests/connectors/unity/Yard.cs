// A game for the stand-in. With the Input System, its input code knows nothing of playmimic.

using System;
using System.Globalization;
using System.Linq;
using System.Threading;
using StandIn;
using UnityEngine;
using UnityEngine.SceneManagement;
using Random = UnityEngine.Random;
#if ENABLE_INPUT_SYSTEM && PLAYMIMIC_INPUT_SYSTEM
using UnityEngine.InputSystem;
using UnityEngine.InputSystem.LowLevel;
#endif

static class Build
{
    static void Main()
    {
        Thread.CurrentThread.CurrentCulture = new CultureInfo("de-DE");  // with a decimal comma
        Player.Run(typeof(PlaymimicBridge).Assembly, Yard, Cellar, Credits);
        if (Player.Has("-ordinary")) Console.WriteLine($"{Walker.Jumps} jumps, capture {Time.captureDeltaTime}, vSync {QualitySettings.vSyncCount}");
    }

    static void Yard()
    {
        Camera.main = new Camera { targetTexture = new RenderTexture() };
        new GameObject("Walker") { tag = "Player" }.AddComponent<Walker>();
        if (!Player.Has("-component")) return;
        var bridge = new GameObject("Bridge").AddComponent<PlaymimicBridge>();
        bridge.framesPerStep = 5;
        bridge.matchSeconds = 2;
        bridge.bounds = new Rect(-50, -50, 100, 200);
    }

    static void Cellar() => new GameObject("Walker") { tag = "Player" }.AddComponent<Walker>();

    static void Credits() { }
}

/// <summary>Walks along x, looks along z, and jumps to a random height.</summary>
class Walker : MonoBehaviour
{
    const float Finish = 40;

    public static int Jumps;
    RenderTexture ownTexture;
    float walk;

    void Awake()
    {
        transform.position.y = Random.Range(0, 1000);
        ownTexture = Camera.main?.targetTexture;
        if (Player.Has("-saves")) PlaymimicBridge.OfferSaving(Save, Restore);
#if ENABLE_INPUT_SYSTEM && PLAYMIMIC_INPUT_SYSTEM
        InputSystem.onEvent += OnAnyEvent;
#endif
    }

    void OnDestroy()
    {
        for (int frame = 0; frame < Time.frameCount; frame++) Random.Range(0, 2);
        PlaymimicBridge.AddScore(-100);
        PlaymimicBridge.EnterLevel("limbo");
#if ENABLE_INPUT_SYSTEM && PLAYMIMIC_INPUT_SYSTEM
        InputSystem.onEvent -= OnAnyEvent;
#endif
    }

    void FixedUpdate() => transform.position.x += walk;

    void Update()
    {
        if (Camera.main?.targetTexture != ownTexture) throw new InvalidOperationException("The camera has lost its texture.");
        ReadInput();
        if (transform.position.x >= Finish) PlaymimicBridge.Finish(true);
        if (Player.Has("-faulty") && transform.position.x < -10) throw new InvalidOperationException("No floor here.");
    }

#if ENABLE_INPUT_SYSTEM && PLAYMIMIC_INPUT_SYSTEM
    void ReadInput()
    {
        var keyboard = InputSystem.devices.OfType<Keyboard>().First();  // as PlayerInput pairs
        walk = Keyboard.current[Key.D].ReadValue() + (Gamepad.current?.leftStick.x.ReadValue() ?? 0);
        transform.position.z += Mouse.current.delta.x.ReadValue();
        if (keyboard[Key.Space].wasPressedThisFrame || Mouse.current.leftButton.wasPressedThisFrame) Jump();
        if (keyboard[Key.N].isPressed) transform.position.x = float.NaN;
        if (keyboard[Key.E].isPressed) PlaymimicBridge.EnterLevel(PlaymimicBridge.Level);
        if (keyboard[Key.L].wasPressedThisFrame) SceneManager.LoadScene(2);
        if (!keyboard[Key.T].wasPressedThisFrame) return;
        var thread = new Thread(Load);
        thread.Start();
        thread.Join();
    }

    void OnAnyEvent(InputEventPtr input, InputDevice device)
    {
        if (device.native && input.GetAllButtonPresses().Any()) PlaymimicBridge.Note("a real press");
    }

    static void Load()
    {
        try { throw new FormatException("A bad chunk.\nIt has two lines."); }
        catch (FormatException failure) { Application.Log(failure); }
    }
#else
    void ReadInput()
    {
        walk = PlaymimicBridge.GetAxis("Horizontal");
        if (PlaymimicBridge.GetButtonDown("Fire1")) Jump();
    }
#endif

    void Jump()
    {
        Jumps++;
        transform.position.y = Random.Range(0, 1000);
        PlaymimicBridge.AddScore(0.5f);
        PlaymimicBridge.Note("jump");
    }

    string Save() => $"\"é\\\n {transform.position.x:R} {transform.position.y:R} {transform.position.z:R} {walk:R}";

    void Restore(string text)
    {
        if (!text.StartsWith("\"é\\\n ", StringComparison.Ordinal)) throw new FormatException(text);
        float[] numbers = text.Split(' ').Skip(1).Select(float.Parse).ToArray();
        transform.position = new Vector3(numbers[0], numbers[1], numbers[2]);
        walk = numbers[3];
    }
}

// What a game may tell playmimic and ask of it. It has not been run in Unity.

using System;
using Playmimic;
using UnityEngine;

/// <summary>As a component it is optional, and only holds settings. Those of game.toml override them.</summary>
public class PlaymimicBridge : MonoBehaviour
{
    [Tooltip("Of the Input Manager. With the Input System, list the controls in game.toml.")]
    public string[] axes = { "Horizontal", "Vertical" };
    public string[] buttons = { "Fire1" };
    [Range(1, 60)] public int framesPerStep = Settings.UsualFramesPerStep;
    public float matchSeconds = Settings.UsualMatchSeconds;
    public bool is2D;
    [Tooltip("Where the player may be: x and z, or x and y in 2D. Empty for no bounds.")]
    public Rect bounds;
    [Tooltip("Zero for no pictures.")]
    public Vector2Int pictureSize = Settings.UsualPictureSize;

    static Driver Driver => Driver.Current;  // null in an ordinary run

    /// <summary>The text of the level file that is to be played, or null.</summary>
    public static string Level => Driver?.Signals.LevelText;

    // Unity's unscaled time follows the wall clock whatever is set. These two follow the frames.
    public static float UnscaledTime => Driver?.Clock.MatchSeconds ?? Time.unscaledTime;

    public static float UnscaledDeltaTime => Driver?.Clock.FrameSeconds ?? Time.unscaledDeltaTime;

    // A game reads these in place of Input's. Under playmimic, a control that is not listed stays at rest.
#if ENABLE_LEGACY_INPUT_MANAGER
    public static float GetAxis(string name) => Driver?.InputManager.GetAxis(name) ?? Input.GetAxis(name);

    public static bool GetButton(string name) => Driver?.InputManager.GetButton(name) ?? Input.GetButton(name);

    public static bool GetButtonDown(string name) => Driver?.InputManager.GetButtonDown(name) ?? Input.GetButtonDown(name);
#else
    public static float GetAxis(string name) => 0;

    public static bool GetButton(string name) => false;

    public static bool GetButtonDown(string name) => false;
#endif

    public static void AddScore(float points) => Driver?.Signals.AddScore(points);

    public static void Note(string what) => Driver?.Signals.Note(what);

    public static void EnterLevel(string name) => Driver?.Signals.EnterLevel(name);

    public static void Finish(bool won) => Driver?.Signals.Finish(won);

    /// <summary>
    /// Lets the explorer go back without replaying. Call it in Awake or Start. The text must hold all that decides
    /// how the match goes on, except UnityEngine.Random, the time scale and the held controls. Null means "not now".
    /// </summary>
    public static void OfferSaving(Func<string> save, Action<string> restore) => Driver?.OfferSaving(save, restore);

    void Awake() => Driver?.TakeSettingsFrom(this);
}

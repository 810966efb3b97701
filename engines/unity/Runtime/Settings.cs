using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Playmimic
{
    /// <summary>Its message is a sentence for the user, and needs no stack.</summary>
    sealed class SettingException : Exception
    {
        public SettingException(string message) : base(message) { }
    }

    /// <summary>The table [engine.settings] of game.toml, over the component's fields, over the defaults.</summary>
    sealed class Settings
    {
        public const int UsualFramesPerStep = 2, UsualMatchSeconds = 60;
        public static readonly Vector2Int UsualPictureSize = new Vector2Int(200, 150);
        const int MaxFramesPerStep = 60, MaxSide = 4096;

        public string Scene, Player = "Player";
        public string[] Keys = { }, Gamepad = { }, Axes = { }, Buttons = { };
        public bool MouseLook, Is2D;
        public int FramesPerStep = UsualFramesPerStep;
        public float MatchSeconds = UsualMatchSeconds;
        public float[][] Bounds;
        public Vector2Int PictureSize = UsualPictureSize;

        public Settings(PlaymimicBridge component)
        {
            // Its fields outlast its scene, though Unity's own comparison then calls it null.
            if (!ReferenceEquals(component, null)) Copy(component);

            var readers = new Dictionary<string, Action<object>>
            {
                ["scene"] = value => Scene = Text(value),
                ["keys"] = value => Keys = Names(value),
                ["mouse_look"] = value => MouseLook = Truth(value),
                ["gamepad"] = value => Gamepad = Names(value),
                ["axes"] = value => Axes = Names(value),
                ["buttons"] = value => Buttons = Names(value),
                ["player"] = value => Player = Text(value),
                ["is_2d"] = value => Is2D = Truth(value),
                ["frames_per_step"] = value => FramesPerStep = Frames(value),
                ["bounds"] = value => Bounds = Corners(value),
                ["picture_size"] = value => PictureSize = Size(value),
            };
            string json = Environment.GetEnvironmentVariable("PLAYMIMIC_SETTINGS");
            foreach (var setting in Json.ReadObject(string.IsNullOrEmpty(json) ? "{}" : json))
            {
                if (!readers.TryGetValue(setting.Key, out var read))
                    throw new SettingException($"Unity has no setting \"{setting.Key}\". It has {string.Join(", ", readers.Keys)}.");
                try
                {
                    read(setting.Value);
                }
                catch (FormatException wanted)
                {
                    throw new SettingException($"The setting \"{setting.Key}\" must be {wanted.Message}, not {Json.Write(setting.Value)}.");
                }
            }
        }

        void Copy(PlaymimicBridge component)
        {
#if ENABLE_LEGACY_INPUT_MANAGER
            Axes = component.axes;
            Buttons = component.buttons;
#endif
            FramesPerStep = Math.Max(component.framesPerStep, 1);
            MatchSeconds = component.matchSeconds;
            Is2D = component.is2D;
            PictureSize = component.pictureSize;
            Rect area = component.bounds;
            if (area.width > 0 && area.height > 0) Bounds = new[] { new[] { area.xMin, area.yMin }, new[] { area.xMax, area.yMax } };
        }

        static string Text(object value) => value is string text && text != "" ? text : throw new FormatException("a name");

        static bool Truth(object value) => value is bool truth ? truth : throw new FormatException("true or false");

        static string[] Names(object value) =>
            value is List<object> items && items.All(item => item is string name && name != "")
                ? items.Cast<string>().ToArray()
                : throw new FormatException("a list of names");

        static int Frames(object value) =>
            IsWhole(value, 1, MaxFramesPerStep) ? (int)(double)value : throw new FormatException($"a whole number from 1 to {MaxFramesPerStep}");

        static Vector2Int Size(object value)
        {
            if (!IsPair(value, side => IsWhole(side, 0, MaxSide))) throw new FormatException($"[width, height], each from 0 to {MaxSide}");
            float[] sides = Json.Floats(value);
            return new Vector2Int((int)sides[0], (int)sides[1]);
        }

        static float[][] Corners(object value)
        {
            if (IsPair(value, corner => IsPair(corner, number => number is double real && !float.IsInfinity((float)real))))
            {
                float[][] corners = ((List<object>)value).Select(Json.Floats).ToArray();
                if (corners[0][0] < corners[1][0] && corners[0][1] < corners[1][1]) return corners;
            }
            throw new FormatException("[[x_min, y_min], [x_max, y_max]]");
        }

        static bool IsPair(object value, Func<object, bool> isRight) => value is List<object> items && items.Count == 2 && items.All(isRight);

        static bool IsWhole(object value, int least, int most) => value is double number && number % 1 == 0 && least <= number && number <= most;
    }
}

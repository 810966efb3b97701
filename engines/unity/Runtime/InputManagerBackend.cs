#if ENABLE_LEGACY_INPUT_MANAGER
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Playmimic
{
    /// <summary>Nothing can feed the old Input, so a game asks here instead.</summary>
    sealed class InputManagerBackend : IInputBackend
    {
        string[] axes = { }, buttons = { };
        float[] now, before, persons;
        bool[] taps;

        public IReadOnlyList<Control> Controls { get; private set; }

        public void Open(Settings settings)
        {
            foreach (string name in settings.Axes.Concat(settings.Buttons)) Check(name);
            axes = settings.Axes;
            buttons = settings.Buttons;
            Controls = axes.Select(name => new Control { name = name, kind = "axis" })
                .Concat(buttons.Select(name => new Control { name = name, kind = "button" })).ToList();
            Hold(new float[Controls.Count]);
            persons = new float[Controls.Count];
            taps = new bool[buttons.Length];
            FrameHooks.AfterUpdate(WatchPerson);  // Unity has forgotten a frame's presses by its end.
        }

        public float GetAxis(string name)
        {
            int at = Array.IndexOf(axes, name);
            return at < 0 ? 0 : now[at];
        }

        public bool GetButton(string name) => IsDown(now, name);

        public bool GetButtonDown(string name) => IsDown(now, name) && !IsDown(before, name);

        public void Play(float[] values, int frames)
        {
            before = now;
            now = values;
        }

        public void Hold(float[] values) => before = now = values;

        public float[] Listen()
        {
            var heard = (float[])persons.Clone();
            for (int at = 0; at < buttons.Length; at++)
                if (taps[at]) heard[axes.Length + at] = 1;
            Array.Clear(taps, 0, taps.Length);
            return heard;
        }

        static void Check(string name)
        {
            try
            {
                Input.GetAxis(name);
            }
            catch (ArgumentException)
            {
                throw new SettingException($"The Input Manager has no \"{name}\". Take it out of axes or buttons.");
            }
        }

        void WatchPerson()
        {
            for (int at = 0; at < axes.Length; at++) persons[at] = Input.GetAxis(axes[at]);
            for (int at = 0; at < buttons.Length; at++)
            {
                persons[axes.Length + at] = Input.GetButton(buttons[at]) ? 1 : 0;
                taps[at] |= Input.GetButtonDown(buttons[at]);
            }
        }

        bool IsDown(float[] values, string button)
        {
            int at = Array.IndexOf(buttons, button);
            return at >= 0 && values[axes.Length + at] > 0.5f;
        }
    }
}
#endif

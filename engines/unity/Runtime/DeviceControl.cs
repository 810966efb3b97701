#if ENABLE_INPUT_SYSTEM && PLAYMIMIC_INPUT_SYSTEM
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine.InputSystem;
using UnityEngine.InputSystem.Controls;

namespace Playmimic
{
    /// <summary>A control of playmimic's, and the part of a virtual device that it moves.</summary>
    sealed class DeviceControl
    {
        const float MaxPixels = 500;  // of mouse motion in a step

        public readonly Control Control;
        public readonly InputControl<float> Target;
        public readonly bool IsMotion;  // It adds up over a step, and is not held.
        readonly string path;

        DeviceControl(InputControl target, string name = null, bool isMotion = false)
        {
            Target = (InputControl<float>)target;
            IsMotion = isMotion;
            path = target.path.Substring(target.device.path.Length + 1);
            Control = new Control
            {
                name = name ?? path.Replace('/', ' '),
                kind = target.stateBlock.sizeInBits == 1 ? "button" : "axis",
                low = isMotion ? -MaxPixels : target is ButtonControl ? 0 : -1,  // A trigger is a button with a range.
                high = isMotion ? MaxPixels : 1,
            };
        }

        public bool IsButton => Control.kind == "button";

        public static List<DeviceControl> ListedIn(Settings settings, Keyboard keyboard, Mouse mouse, Gamepad gamepad)
        {
            var controls = settings.Keys.Select(name => new DeviceControl(FindKey(name, keyboard, mouse), name)).ToList();
            if (settings.MouseLook)
            {
                controls.Add(new DeviceControl(mouse.delta.x, "mouse x", isMotion: true));
                controls.Add(new DeviceControl(mouse.delta.y, "mouse y", isMotion: true));
            }
            controls.AddRange(settings.Gamepad.SelectMany(path => FindParts(path, gamepad)).Select(part => new DeviceControl(part)));
            var twice = controls.GroupBy(each => each.Target).FirstOrDefault(same => same.Count() > 1);
            if (twice != null) throw new SettingException($"The control \"{twice.Last().Control.name}\" is listed twice.");
            return controls;
        }

        /// <summary>The same control on a real device, or null.</summary>
        public InputControl<float> On(InputDevice real)
        {
            var own = Target.device;
            bool isAlike = own is Keyboard ? real is Keyboard : own is Mouse ? real is Mouse : real is Gamepad;
            return isAlike ? real.TryGetChildControl(path) as InputControl<float> : null;
        }

        static InputControl FindKey(string name, Keyboard keyboard, Mouse mouse)
        {
            if (AreSame(name, "left click")) return mouse.leftButton;
            if (AreSame(name, "right click")) return mouse.rightButton;
            if (AreSame(name, "middle click")) return mouse.middleButton;
            foreach (var key in keyboard.allKeys)
                if (key != null && (AreSame(name, key.name) || AreSame(name, key.keyCode.ToString()))) return key;
            throw new SettingException(
                $"The Input System has no key \"{name}\". Its names are like w, 1, space, leftShift and upArrow. " +
                "The mouse has \"left click\", \"right click\" and \"middle click\".");
        }

        // A synthetic control, such as leftStick/up, is worked out from others and cannot be set.
        static IEnumerable<InputControl> FindParts(string path, Gamepad gamepad)
        {
            var control = gamepad.TryGetChildControl(path);
            if (control == null || control.synthetic)
            {
                string names = string.Join(", ", gamepad.children.Select(each => each.name));
                throw new SettingException($"A gamepad has no control \"{path}\" that can be set. It has {names}.");
            }
            return control.children.Where(part => !part.synthetic).DefaultIfEmpty(control);
        }

        static bool AreSame(string one, string other) => string.Equals(one, other, StringComparison.OrdinalIgnoreCase);
    }
}
#endif

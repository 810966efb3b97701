#if ENABLE_INPUT_SYSTEM && PLAYMIMIC_INPUT_SYSTEM
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.InputSystem;
using UnityEngine.InputSystem.LowLevel;

namespace Playmimic
{
    /// <summary>Plays through a virtual keyboard, mouse and gamepad, which a game reads as it does any others.</summary>
    sealed class InputSystemBackend : IInputBackend
    {
        readonly List<InputDevice> devices = new List<InputDevice>();
        readonly List<DeviceControl> controls;
        readonly Mouse mouse;
        readonly RealDevices real;
        float[] sent;

        public InputSystemBackend(Settings settings)
        {
            // A window without the focus would have its devices switched off.
            InputSystem.settings.backgroundBehavior = InputSettings.BackgroundBehavior.IgnoreFocus;
            // That mode deals events out to physics steps by the wall clock, which no replay can repeat.
            if (InputSystem.settings.updateMode == InputSettings.UpdateMode.ProcessEventsInFixedUpdate)
                InputSystem.settings.updateMode = InputSettings.UpdateMode.ProcessEventsInDynamicUpdate;

            // Games take these two for granted, and a machine without a display has neither.
            var keyboard = Add<Keyboard>();
            mouse = Add<Mouse>();
            controls = DeviceControl.ListedIn(settings, keyboard, mouse, settings.Gamepad.Length > 0 ? Add<Gamepad>() : null);
            Controls = controls.ConvertAll(each => each.Control);
            sent = new float[controls.Count];
            real = new RealDevices(controls, devices);
        }

        public IReadOnlyList<Control> Controls { get; }

        public void Play(float[] values, int frames)
        {
            float[] next = values.Select((value, at) => controls[at].IsMotion ? value / frames : value).ToArray();
            // As from a real device, an event comes only when something has changed.
            var changed = controls.Where((each, at) => each.IsMotion ? next[at] != 0 : next[at] != sent[at]);
            foreach (var device in changed.Select(each => each.Target.device).Distinct()) Send(device, next);
            sent = next;
        }

        public void Hold(float[] values)
        {
            sent = values.Select((value, at) => controls[at].IsMotion ? 0 : value).ToArray();
            foreach (var device in devices) Send(device, sent);
            InputSystem.Update();
            InputSystem.Update();  // The second makes the presses old.
        }

        public float[] Listen() => real.Listen();

        TDevice Add<TDevice>() where TDevice : InputDevice
        {
            var device = InputSystem.AddDevice<TDevice>("playmimic" + typeof(TDevice).Name);
            devices.Add(device);
            return device;
        }

        void Send(InputDevice device, float[] values)
        {
            using (StateEvent.FromDefaultStateFor(device, out InputEventPtr state))
            {
                if (device == mouse) mouse.position.WriteValueIntoEvent(new Vector2(Screen.width / 2f, Screen.height / 2f), state);
                for (int at = 0; at < values.Length; at++)
                    if (controls[at].Target.device == device) controls[at].Target.WriteValueIntoEvent(values[at], state);
                InputSystem.QueueEvent(state);
            }
        }
    }
}
#endif

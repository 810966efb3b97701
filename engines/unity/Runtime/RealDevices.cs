#if ENABLE_INPUT_SYSTEM && PLAYMIMIC_INPUT_SYSTEM
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.InputSystem;
using UnityEngine.InputSystem.LowLevel;

namespace Playmimic
{
    /// <summary>Keeps a person's devices from the game, and hears them for playmimic.</summary>
    sealed class RealDevices
    {
        const float Drift = 0.1f;  // A stick at rest must not count as the person taking over.

        readonly List<DeviceControl> controls;
        readonly List<InputDevice> virtualDevices;
        // For each device, so that an idle second gamepad does not undo the first.
        readonly Dictionary<InputDevice, float[]> held = new Dictionary<InputDevice, float[]>();
        float[] sinceListen;  // taps and motion

        public RealDevices(List<DeviceControl> controls, List<InputDevice> virtualDevices)
        {
            this.controls = controls;
            this.virtualDevices = virtualDevices;
            sinceListen = new float[controls.Count];
            InputSystem.onDeviceChange += OnDeviceChange;
            InputSystem.onEvent += OnEvent;
            Application.focusChanged += hasFocus => held.Clear();  // A release may go to another window.

            // PlayerInput pairs with the first devices that fit, even disabled ones, so the real ones go last.
            foreach (var device in InputSystem.devices.Where(each => each.native).ToList())
            {
                InputSystem.RemoveDevice(device);
                InputSystem.AddDevice(device);
            }
        }

        public float[] Listen()
        {
            float[] heard = sinceListen;
            sinceListen = new float[heard.Length];
            foreach (float[] values in held.Values)
                for (int at = 0; at < heard.Length; at++)
                    if (Math.Abs(values[at]) > Math.Max(Math.Abs(heard[at]), Drift)) heard[at] = values[at];
            return heard;
        }

        void OnDeviceChange(InputDevice device, InputDeviceChange change)
        {
            if (!device.native) return;
            if (change == InputDeviceChange.Removed) held.Remove(device);
            if (change != InputDeviceChange.Added) return;
            InputSystem.DisableDevice(device, keepSendingEvents: true);
            foreach (var own in virtualDevices) own.MakeCurrent();  // A new device has made itself Keyboard.current.
        }

        void OnEvent(InputEventPtr input, InputDevice device)
        {
            if (device == null || !device.native || input.IsA<DeviceRemoveEvent>() || input.IsA<DeviceConfigurationEvent>()) return;
            input.handled = true;  // Or it would change the state even of a disabled device.
            if (!input.IsA<StateEvent>() && !input.IsA<DeltaStateEvent>()) return;
            if (input.stateFormat != device.stateBlock.format) return;  // as a touchscreen's, which cannot be read so
            Hear(input, device);
            // Later listeners, such as onAnyButtonPress, get handled events too.
            foreach (var button in input.GetAllButtonPresses().ToList()) button.ResetToDefaultStateInEvent(input);
        }

        void Hear(InputEventPtr input, InputDevice device)
        {
            if (!held.TryGetValue(device, out float[] values)) held[device] = values = new float[controls.Count];
            for (int at = 0; at < controls.Count; at++)
            {
                // Unprocessed, because the virtual device applies the dead zone.
                var source = controls[at].On(device);
                if (source == null || !source.ReadUnprocessedValueFromEvent(input, out float value)) continue;
                if (controls[at].IsMotion)
                {
                    sinceListen[at] += value;
                    continue;
                }
                if (controls[at].IsButton && value > values[at]) sinceListen[at] = 1;
                values[at] = value;
            }
        }
    }
}
#endif

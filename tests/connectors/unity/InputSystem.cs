// A stand-in for the Input System, which treats events and disabled devices as version 1.11 does.

#if PLAYMIMIC_INPUT_SYSTEM
using System;
using System.Collections.Generic;
using System.Linq;
using StandIn;
using UnityEngine.InputSystem;
using UnityEngine.InputSystem.Controls;
using UnityEngine.InputSystem.LowLevel;

namespace UnityEngine.InputSystem.LowLevel
{
    public struct InputStateBlock { public uint sizeInBits; public string format; }
    public struct DeltaStateEvent { }
    public struct DeviceRemoveEvent { }
    public struct DeviceConfigurationEvent { }

    public struct StateEvent
    {
        public static Unity.Collections.NativeArray<byte> FromDefaultStateFor(InputDevice device, out InputEventPtr eventPtr)
        {
            eventPtr = new InputEventPtr { data = new InputEventPtr.Data { device = device } };
            return new Unity.Collections.NativeArray<byte>();
        }
    }

    public struct InputEventPtr
    {
        internal class Data
        {
            public InputDevice device;
            public bool handled;
            public readonly Dictionary<InputControl, float> values = new Dictionary<InputControl, float>();
        }

        internal Data data;
        public bool handled { get => data.handled; set => data.handled = value; }
        public string stateFormat => data.device.stateBlock.format;
        public bool IsA<T>() where T : struct => typeof(T) == typeof(StateEvent);
    }
}

namespace UnityEngine.InputSystem.Controls
{
    public class AxisControl : InputControl<float> { public float ReadValue() => now; }
    public class KeyControl : ButtonControl { public Key keyCode; }

    public class ButtonControl : AxisControl
    {
        public bool isPressed => now > 0.5f;
        public bool wasPressedThisFrame => isPressed && before <= 0.5f;
    }

    public class Vector2Control : InputControl<Vector2>
    {
        public AxisControl x => (AxisControl)TryGetChildControl("x");
        public AxisControl y => (AxisControl)TryGetChildControl("y");
    }
}

namespace UnityEngine.InputSystem
{
    public enum Key { Space, D, E, N, T, L, Digit1 }
    public enum InputDeviceChange { Added, Removed }

    public class InputControl
    {
        internal readonly List<InputControl> parts = new List<InputControl>();
        internal InputControl parent;
        internal float now, before;
        public string name { get; internal set; }
        public bool synthetic { get; internal set; }
        public InputStateBlock stateBlock { get; internal set; }
        public string path => $"{parent?.path}/{name}";
        public InputDevice device => this as InputDevice ?? parent.device;
        public IReadOnlyList<InputControl> children => parts;
        internal IEnumerable<InputControl> Family => parts.SelectMany(each => each.Family).Append(this);

        public InputControl TryGetChildControl(string path) =>
            Family.FirstOrDefault(each => each.path.Equals($"{this.path}/{path}", StringComparison.OrdinalIgnoreCase));

        internal T Add<T>(string name, uint bits = 1, bool isSynthetic = false) where T : InputControl, new()
        {
            var part = new T { name = name, parent = this, synthetic = isSynthetic, stateBlock = new InputStateBlock { sizeInBits = bits } };
            parts.Add(part);
            return part;
        }

        internal Vector2Control AddVector(string name, bool isSynthetic = false)
        {
            var vector = Add<Vector2Control>(name, 64);
            vector.Add<AxisControl>("x", 32, isSynthetic);
            vector.Add<AxisControl>("y", 32, isSynthetic);
            foreach (string way in new[] { "up", "down", "left", "right" }) vector.Add<ButtonControl>(way, 1, !isSynthetic);
            return vector;
        }
    }

    public class InputControl<TValue> : InputControl where TValue : struct { }

    public abstract class InputDevice : InputControl
    {
        internal bool isMuted;
        public bool native { get; internal set; }
        public abstract void MakeCurrent();
    }

    public class Keyboard : InputDevice
    {
        public static Keyboard current;

        public Keyboard()
        {
            foreach (Key key in Enum.GetValues(typeof(Key))) Add<KeyControl>(key.ToString().ToLowerInvariant().Replace("digit", "")).keyCode = key;
        }

        public IReadOnlyList<KeyControl> allKeys => parts.Cast<KeyControl>().ToList();
        public KeyControl this[Key key] => allKeys[(int)key];
        public override void MakeCurrent() => current = this;
    }

    public class Mouse : InputDevice
    {
        public static Mouse current;
        public readonly Vector2Control position, delta;
        public readonly ButtonControl leftButton, rightButton, middleButton;

        public Mouse()
        {
            position = AddVector("position");
            delta = AddVector("delta");
            leftButton = Add<ButtonControl>("leftButton");
            rightButton = Add<ButtonControl>("rightButton");
            middleButton = Add<ButtonControl>("middleButton");
        }

        public override void MakeCurrent() => current = this;
    }

    public class Gamepad : InputDevice
    {
        public static Gamepad current;
        public readonly Vector2Control leftStick;

        public Gamepad()
        {
            leftStick = AddVector("leftStick");
            AddVector("dpad", isSynthetic: true);
            Add<ButtonControl>("buttonSouth");
            Add<ButtonControl>("rightTrigger", 32);
        }

        public override void MakeCurrent() => current = this;
    }

    public static class InputControlExtensions
    {
        public static void WriteValueIntoEvent<T>(this InputControl<T> control, T value, InputEventPtr input) where T : struct
        {
            if (control.synthetic || control.device != input.data.device) throw new NotSupportedException(control.path);
            if (value is float) input.data.values[control] = (float)(object)value;
        }

        public static bool ReadUnprocessedValueFromEvent<T>(this InputControl<T> control, InputEventPtr input, out T value) where T : struct
        {
            input.data.values.TryGetValue(control, out float number);
            value = (T)(object)number;
            return true;
        }

        public static IEnumerable<InputControl> GetAllButtonPresses(this InputEventPtr input) =>
            input.data.values.Where(each => each.Key is ButtonControl && each.Value > 0.5f).Select(each => each.Key);

        public static bool ResetToDefaultStateInEvent(this InputControl control, InputEventPtr input) => input.data.values.Remove(control);
    }

    public class InputSettings
    {
        public enum BackgroundBehavior { ResetAndDisableNonBackgroundDevices, IgnoreFocus }
        public enum UpdateMode { ProcessEventsInDynamicUpdate, ProcessEventsInFixedUpdate }
        public BackgroundBehavior backgroundBehavior;
        public UpdateMode updateMode;
    }

    public static class InputSystem
    {
        public static readonly InputSettings settings = new InputSettings();
        public static event Action<InputDevice, InputDeviceChange> onDeviceChange;
        public static event Action<InputEventPtr, InputDevice> onEvent;
        static readonly List<InputDevice> added = new List<InputDevice>();
        static readonly Queue<InputEventPtr> queue = new Queue<InputEventPtr>();

        public static IReadOnlyList<InputDevice> devices => added;
        public static void DisableDevice(InputDevice device, bool keepSendingEvents = false) => device.isMuted = !keepSendingEvents;
        public static void QueueEvent(InputEventPtr input) => queue.Enqueue(input);

        public static T AddDevice<T>(string name = null) where T : InputDevice
        {
            var device = Activator.CreateInstance<T>();
            device.name = name;
            AddDevice(device);
            return device;
        }

        public static void AddDevice(InputDevice device)
        {
            added.Add(device);
            device.MakeCurrent();
            onDeviceChange?.Invoke(device, InputDeviceChange.Added);
        }

        public static void RemoveDevice(InputDevice device)
        {
            added.Remove(device);
            onDeviceChange?.Invoke(device, InputDeviceChange.Removed);
        }

        public static void Update()
        {
            foreach (var control in added.SelectMany(each => each.Family)) control.before = control.now;
            foreach (var mouse in added.OfType<Mouse>()) mouse.delta.x.now = mouse.delta.y.now = 0;
            bool isDeaf = Player.Has("-unfocused") && settings.backgroundBehavior != InputSettings.BackgroundBehavior.IgnoreFocus;
            while (queue.Count > 0)
            {
                var input = queue.Dequeue();
                var device = input.data.device;
                if (isDeaf || device.isMuted || !added.Contains(device)) continue;
                onEvent?.Invoke(input, device);
                if (input.handled) continue;
                foreach (var control in device.Family) input.data.values.TryGetValue(control, out control.now);
                device.MakeCurrent();
            }
        }
    }
}

namespace StandIn
{
    static class Hardware
    {
        static readonly Keyboard keyboard = new Keyboard { name = "Keyboard", native = true };
        static readonly Mouse mouse = new Mouse { name = "Mouse", native = true };
        static readonly Gamepad gamepad = new Gamepad { name = "Gamepad", native = true };

        public static void PlugIn()
        {
            if (Player.Has("-nographics")) return;
            InputSystem.AddDevice(keyboard);
            InputSystem.AddDevice(mouse);
        }

        public static void Update()
        {
            if (Player.PersonWalks)
            {
                if (UnityEngine.Time.frameCount == 2) InputSystem.AddDevice(gamepad);
                if (Player.PersonTaps) Send(1, keyboard[Key.D], keyboard[Key.Space]);
                if (!Player.PersonTaps || !Player.Has("-ordinary")) Send(1, keyboard[Key.D]);  // playmimic must hear even so short a tap.
                Send(3, mouse.delta.x);
                Send(0.05f, gamepad.leftStick.y);  // drift
            }
            InputSystem.Update();
        }

        static void Send(float value, params AxisControl[] controls)
        {
            StateEvent.FromDefaultStateFor(controls[0].device, out var input);
            foreach (var control in controls) control.WriteValueIntoEvent(value, input);
            InputSystem.QueueEvent(input);
        }
    }
}
#endif

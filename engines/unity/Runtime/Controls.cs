using System.Collections.Generic;
using System.Linq;

namespace Playmimic
{
    /// <summary>One of Unity's two ways of reading input. Values are in the order of its controls.</summary>
    interface IInputBackend
    {
        IReadOnlyList<Control> Controls { get; }

        /// <summary>Gives the game these values in the next frame, which is one of so many in its step.</summary>
        void Play(float[] values, int frames);

        /// <summary>As if they had long been so: the game sees no new press.</summary>
        void Hold(float[] values);

        /// <summary>What the person holds, or has tapped since the last call.</summary>
        float[] Listen();
    }

    /// <summary>Shares an action out among the back ends.</summary>
    sealed class Controls
    {
        readonly List<IInputBackend> backends = new List<IInputBackend>();

        public List<Control> All => backends.SelectMany(each => each.Controls).ToList();

        public float[] Held { get; private set; }

        public void Add(IInputBackend backend) => backends.Add(backend);

        public void Play(float[] action, int frames)
        {
            Held = action;
            foreach (var backend in backends) backend.Play(ShareOf(backend), frames);
        }

        public void Hold(float[] action)
        {
            Held = action;
            foreach (var backend in backends) backend.Hold(ShareOf(backend));
        }

        public float[] Listen() => backends.SelectMany(each => each.Listen()).ToArray();

        float[] ShareOf(IInputBackend backend)
        {
            int start = backends.TakeWhile(each => each != backend).Sum(each => each.Controls.Count);
            return Held.Skip(start).Take(backend.Controls.Count).ToArray();
        }
    }
}

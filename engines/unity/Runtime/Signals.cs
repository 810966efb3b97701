using System;
using UnityEngine;
using UnityEngine.Profiling;
using UnityEngine.SceneManagement;

namespace Playmimic
{
    /// <summary>Makes a state of what the game has told, and of what can be seen without its help.</summary>
    sealed class Signals
    {
        const double Megabyte = 1e6;

        readonly ErrorLog errors = new ErrorLog();
        State state = new State();

        public string LevelText { get; set; }

        public string EnteredLevel { get; private set; }

        /// <summary>Stands in for the player's place while it waits to respawn.</summary>
        public float[] LastPlace { get; set; } = new float[2];

        public bool IsOver => state.over;

        public static void Describe(Hello hello, Settings settings)
        {
            try
            {
                GameObject.FindWithTag(settings.Player);
            }
            catch (UnityException)
            {
                throw new SettingException($"The project has no tag \"{settings.Player}\". Set player to the tag of the player's object.");
            }
            hello.telemetry.Add(new Telemetry { name = "position", size = 2 });
            hello.telemetry.Add(new Telemetry { name = "direction", size = 2 });
        }

        public void AddScore(float points) => state.reward += points;

        public void Note(string what) => state.events.Add(what ?? "null");

        public void EnterLevel(string name) => EnteredLevel = name;

        public void Finish(bool won)
        {
            state.over = true;
            state.won = won;
        }

        /// <summary>Drops the score, events and result told since the last state. Errors are kept.</summary>
        public void Discard() => state = new State();

        public void DiscardErrors() => errors.Take();

        public void BeginMatch()
        {
            Discard();
            EnteredLevel = null;
            LastPlace = new float[2];
        }

        public State Take(Settings settings)
        {
            State taken = state;
            Discard();
            var direction = new float[2];
            var player = GameObject.FindWithTag(settings.Player);
            if (player)
            {
                Vector3 place = player.transform.position;
                LastPlace = OnMap(place, settings);
                direction = OnMap(settings.Is2D ? player.transform.right : player.transform.forward, settings);
                taken.position = settings.Is2D ? LastPlace : new[] { place.x, place.z, place.y };
            }
            taken.telemetry.AddRange(LastPlace);
            taken.telemetry.AddRange(direction);
            taken.level = EnteredLevel ?? SceneManager.GetActiveScene().name;
            taken.log = errors.Take();
            long native = Profiler.GetTotalAllocatedMemoryLong();  // 0 in a build that cannot tell
            if (native > 0) taken.memory = (native + GC.GetTotalMemory(false)) / Megabyte;
            return taken;
        }

        static float[] OnMap(Vector3 point, Settings settings) => new[] { point.x, settings.Is2D ? point.y : point.z };
    }
}

using System;
using System.Diagnostics;
using System.Threading;
using UnityEngine;

namespace Playmimic
{
    /// <summary>Makes each frame last one physics step of game time, however long it really takes.</summary>
    sealed class Clock
    {
        const double MaxLag = 0.1;  // Seconds that a person's play may hurry to make up.

        readonly Stopwatch wall = Stopwatch.StartNew();
        double due;

        public Clock() { FollowPhysics(); }

        public float FrameSeconds { get; private set; }

        public int MatchFrames { get; set; }

        public float MatchSeconds => MatchFrames * FrameSeconds;

        /// <summary>The frame fits the game's physics step. The other way round would change its physics.</summary>
        public void FollowPhysics()
        {
            FrameSeconds = Time.fixedDeltaTime;
            Pin();
        }

        /// <summary>For each frame, since a game's options may set these at any time.</summary>
        public void Pin()
        {
            Time.captureDeltaTime = FrameSeconds;
            Application.runInBackground = true;
            Application.targetFrameRate = -1;
            if (QualitySettings.vSyncCount != 0) QualitySettings.vSyncCount = 0;
        }

        /// <summary>Undoes a pause or slow motion.</summary>
        public void BeginMatch()
        {
            Time.timeScale = 1;
            Time.fixedDeltaTime = FrameSeconds;
            MatchFrames = 0;
        }

        /// <summary>Counts from when the last frame was due, so that a sleep that runs over does not slow the game.</summary>
        public void WaitOutFrame()
        {
            double now = wall.Elapsed.TotalSeconds;
            due = (now - due > FrameSeconds + MaxLag ? now : due) + FrameSeconds;
            if (due > now) Thread.Sleep(TimeSpan.FromSeconds(due - now));
        }
    }
}

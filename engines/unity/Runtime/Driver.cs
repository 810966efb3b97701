using System;
using System.Collections;
using System.Diagnostics;
using UnityEngine;
using UnityEngine.SceneManagement;
using Random = UnityEngine.Random;

// No scene need refer to the package, and the linker would then leave it out of a build.
[assembly: UnityEngine.Scripting.AlwaysLinkAssembly]

namespace Playmimic
{
    /// <summary>Answers playmimic's requests between frames. Each `yield` here lets Unity play one frame.</summary>
    sealed class Driver
    {
        public readonly Clock Clock = new Clock();
        public readonly Signals Signals = new Signals();
#if ENABLE_LEGACY_INPUT_MANAGER
        public readonly InputManagerBackend InputManager = new InputManagerBackend();
#endif
        readonly Controls controls = new Controls();
        readonly Stopwatch work = new Stopwatch();
        readonly Saves saves;
        IEnumerator serving;
        PlaymimicBridge component;
        Settings settings;
        Pictures pictures;
        Link link;
        bool wantsPicture, isLastFrame;

        Driver() { saves = new Saves(controls, Clock, Signals); }

        public static Driver Current { get; private set; }

        public void TakeSettingsFrom(PlaymimicBridge bridge) => component = bridge;

        public void OfferSaving(Func<string> save, Action<string> restore) => saves.Offer(save, restore);

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        static void StartIfWanted()
        {
            if (!Link.IsWanted) return;
            Random.InitState(0);  // What is made before the first reset may outlast it, and must be alike each time.
            Current = new Driver();
            Current.serving = Current.Serve();
            FrameHooks.AfterFrame(Current.Resume);
            Current.Resume();
        }

        void Resume()
        {
            try
            {
                Clock.Pin();
                if (serving == null || serving.MoveNext()) return;
            }
            catch (Exception failure)
            {
                serving = null;
                Tell(failure is SettingException ? failure.Message : failure.ToString());
            }
            serving = null;
            link?.Dispose();
            Application.Quit();
        }

        void Tell(string error)
        {
            if (link == null) link = new Link(new Hello { error = error });
            else link.Send(new State { error = error });
            link.Receive(() => new float[0]);  // An exit could be noticed before the message, and hide it.
        }

        IEnumerator Serve()
        {
            settings = new Settings(null);
            AddBackends();  // before any script looks for a device
            yield return null;

            // The scene plays before the hello, which needs its component and its offer of saving.
            int first = Scenes.Active;
            int scene = settings.Scene == null ? first : Scenes.Find(settings.Scene);
            if (scene != first) SceneManager.LoadScene(scene);
            for (int frame = 0; frame < Scenes.FramesToLoad; frame++) yield return null;
            link = new Link(Prepare());

            for (Request request; (request = link.Receive(controls.Listen)).kind != "quit";)
            {
                wantsPicture = request.pictures && pictures;
                if (request.kind == "save") link.SendSaved(saves.Save());
                else foreach (object frame in FramesFor(request, scene)) yield return frame;
            }
        }

        IEnumerable FramesFor(Request request, int scene)
        {
            switch (request.kind)
            {
                case "reset": return Reset(request, scene);
                case "step": return Step(request);
                case "restore": return Restore(request);
                default: throw new NotSupportedException($"The request \"{request.kind}\" is unknown. Use the package that came with playmimic.");
            }
        }

        void AddBackends()
        {
#if ENABLE_LEGACY_INPUT_MANAGER
            controls.Add(InputManager);
#else
            if (settings.Axes.Length + settings.Buttons.Length > 0)
                throw new SettingException("axes and buttons need the Input Manager, which this build has off. List keys or gamepad instead.");
#endif
#if ENABLE_INPUT_SYSTEM && PLAYMIMIC_INPUT_SYSTEM
            controls.Add(new InputSystemBackend(settings));
#else
            if (settings.Keys.Length + settings.Gamepad.Length > 0 || settings.MouseLook)
                throw new SettingException("keys, mouse_look and gamepad need the Input System, 1.4.4 or later, which this build lacks. List axes and buttons instead.");
#endif
        }

        Hello Prepare()
        {
            settings = new Settings(component);
            Clock.FollowPhysics();
#if ENABLE_LEGACY_INPUT_MANAGER
            InputManager.Open(settings);
#endif
            var hello = new Hello
            {
                rate = (float)Math.Round(1.0 / Clock.FrameSeconds / settings.FramesPerStep, 3),
                match_seconds = settings.MatchSeconds,
                bounds = settings.Bounds,
                controls = controls.All,
                saves = saves.AreOffered,
                restart = true,  // Static fields, Time.time and the physics engine's state outlast a scene.
            };
            if (hello.controls.Count == 0)
                throw new SettingException(
                    "No controls are listed. Under [engine.settings], set keys, mouse_look or gamepad for the Input System, " +
                    "or axes and buttons for the Input Manager. If a PlaymimicBridge lists them, set scene to its scene.");
            Signals.Describe(hello, settings);
            pictures = Pictures.Create(settings.PictureSize, OnScreenDrawn);
            if (pictures) hello.pictures.Add(new Picture { name = "rgb", width = settings.PictureSize.x, height = settings.PictureSize.y });
            return hello;
        }

        IEnumerable Reset(Request request, int scene)
        {
            Signals.LevelText = request.level;
            controls.Hold(new float[controls.All.Count]);
            Scenes.Load(scene, () =>
            {
                Random.InitState(request.seed);
                Clock.BeginMatch();
                Signals.BeginMatch();
            });
            for (int frame = 1; frame <= Scenes.FramesToLoad; frame++)
            {
                isLastFrame = frame == Scenes.FramesToLoad;
                Clock.MatchFrames++;
                yield return null;
            }
            Signals.Discard();
            Report(Signals.Take(settings));
        }

        IEnumerable Step(Request request)
        {
            work.Reset();
            for (int frame = 1; frame <= settings.FramesPerStep && !Signals.IsOver; frame++)
            {
                isLastFrame = frame == settings.FramesPerStep;
                controls.Play(request.action, settings.FramesPerStep);
                Clock.MatchFrames++;
                work.Start();
                yield return null;
                work.Stop();
                if (request.real_time) Clock.WaitOutFrame();
            }
            var state = Signals.Take(settings);
            state.seconds = work.Elapsed.TotalSeconds;
            Report(state);
        }

        IEnumerable Restore(Request request)
        {
            foreach (object frame in saves.Restore(request.saved)) yield return frame;
            link.SendRestored();
        }

        void OnScreenDrawn()
        {
            if (!wantsPicture || !(isLastFrame || Signals.IsOver)) return;
            work.Stop();
            pictures.ReadScreen();
            work.Start();
        }

        void Report(State state)
        {
            if (wantsPicture) link.Send(state, pictures.Take());
            else link.Send(state);
        }
    }
}

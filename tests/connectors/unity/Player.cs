// The stand-in's player loop, and a person at its keyboard.

using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using UnityEngine;
using UnityEngine.LowLevel;
using UnityEngine.SceneManagement;

namespace StandIn
{
    public static class Player
    {
        const int OrdinaryFrames = 30;

        internal static readonly List<IEnumerator> AtEndOfFrame = new List<IEnumerator>();
        internal static Action[] Scenes;
        internal static bool IsQuitting, IsScreenReadable, IsInputOver;
        static double unsimulated;

        // The person holds one key, and taps another in every tenth frame.
        internal static bool PersonWalks => Has("-person");
        internal static bool PersonTaps => Has("-person") && Time.frameCount % 10 == 0;

        public static bool Has(string option) => Environment.GetCommandLineArgs().Contains(option);

        public static void Run(Assembly package, params Action[] scenes)
        {
            Scenes = scenes;
            PlayerLoop.SetPlayerLoop(new PlayerLoopSystem
            {
                subSystemList = new[]
                {
                    Phase(null, SceneManager.LoadAsked, FixedUpdate, ReadInput),
                    Phase(typeof(UnityEngine.PlayerLoop.Update), () => CallScripts("Update")),
                    Phase(typeof(UnityEngine.PlayerLoop.PostLateUpdate), Draw, () => IsInputOver = true),
                },
            });
#if PLAYMIMIC_INPUT_SYSTEM
            Hardware.PlugIn();
#endif
            var methods = package.GetTypes().SelectMany(type => type.GetMethods(BindingFlags.Static | BindingFlags.NonPublic));
            foreach (var method in methods.Where(each => each.IsDefined(typeof(RuntimeInitializeOnLoadMethodAttribute)))) method.Invoke(null, null);
            Scenes[0]();
            if (Has("-unfocused")) Application.LoseFocus();

            while (!IsQuitting && !(Has("-ordinary") && Time.frameCount == OrdinaryFrames))
            {
                if (Has("-unfocused") && !Application.runInBackground) return;
                Time.frameCount++;
                foreach (var phase in PlayerLoop.GetCurrentPlayerLoop().subSystemList)
                    foreach (var system in phase.subSystemList) system.updateDelegate();
            }
        }

        static PlayerLoopSystem Phase(Type type, params PlayerLoopSystem.UpdateFunction[] calls) =>
            new PlayerLoopSystem { type = type, subSystemList = calls.Select(call => new PlayerLoopSystem { updateDelegate = call }).ToArray() };

        static void FixedUpdate()
        {
            unsimulated += (Time.captureDeltaTime > 0 ? Time.captureDeltaTime : Time.unscaledDeltaTime) * Time.timeScale;
            for (; unsimulated >= Time.fixedDeltaTime; unsimulated -= Time.fixedDeltaTime) CallScripts("FixedUpdate");
        }

        static void ReadInput()
        {
            IsInputOver = false;
#if PLAYMIMIC_INPUT_SYSTEM
            Hardware.Update();
#endif
        }

        static void Draw()
        {
            if (Application.isBatchMode) return;
            IsScreenReadable = true;
            AtEndOfFrame.RemoveAll(routine => !routine.MoveNext());
            IsScreenReadable = false;
        }

        static void CallScripts(string name) => GameObject.All.SelectMany(each => each.scripts).ToList().ForEach(script => script.Call(name));
    }
}

using System.Linq;
using UnityEngine.LowLevel;

namespace Playmimic
{
    /// <summary>Places in Unity's player loop. No coroutine is sure to reach a frame's end in batch mode.</summary>
    static class FrameHooks
    {
        public static void AfterUpdate(PlayerLoopSystem.UpdateFunction call) => AppendTo<UnityEngine.PlayerLoop.Update>(call);

        public static void AfterFrame(PlayerLoopSystem.UpdateFunction call) => AppendTo<UnityEngine.PlayerLoop.PostLateUpdate>(call);

        static void AppendTo<TPhase>(PlayerLoopSystem.UpdateFunction call)
        {
            var hook = new PlayerLoopSystem { type = typeof(FrameHooks), updateDelegate = call };
            var loop = PlayerLoop.GetCurrentPlayerLoop();
            var phases = loop.subSystemList;
            for (int at = 0; at < phases.Length; at++)
                if (phases[at].type == typeof(TPhase)) phases[at].subSystemList = phases[at].subSystemList.Append(hook).ToArray();
            PlayerLoop.SetPlayerLoop(loop);
        }
    }
}

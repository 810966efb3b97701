// A game for the part of the Unity package that needs no Unity: walk to the end of a corridor.

using Playmimic;

class Corridor
{
    static void Main()
    {
        var hello = new Hello { rate = 10, match_seconds = 5 };
        hello.bounds = new[] { new[] { -9f, 0f }, new[] { 9f, 1f } };
        hello.pictures.Add(new Picture { name = "rgb", height = 8, width = 12 });
        hello.pictures.Add(new Picture { name = "depth", height = 8, width = 12 });
        hello.telemetry.Add(new Telemetry { name = "seed", size = 1 });
        hello.controls.Add(new Control { name = "walk", kind = "axis" });
        hello.controls.Add(new Control { name = "shout", kind = "button" });
        hello.controls.Add(new Control { name = "gait", kind = "choice", options = 3 });
        float x = 0, seed = 0;
        using (var link = new Link(hello))
        {
            Request request;
            while ((request = link.Receive(() => new[] { 0.75f, 0, 2 })).kind != "quit")
            {
                var state = new State();
                if (request.kind == "reset") { x = 0; seed = request.seed; }
                else
                {
                    x += state.reward = request.action[0] * request.action[2];
                    if (request.action[1] > 0) state.events.Add("hé \"ho\"");
                }
                state.telemetry.Add(seed);
                state.position = new[] { x, 0.5f };
                if (state.over = x >= 6) state.won = true;
                byte[] rgb = new byte[8 * 12 * 3], depth = new byte[8 * 12];
                for (int at = 0; at < depth.Length; at++) depth[at] = (byte)at;
                if (request.pictures) link.Send(state, rgb, depth);
                else link.Send(state);
            }
        }
    }
}

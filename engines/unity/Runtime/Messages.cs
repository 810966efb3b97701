// The messages of playmimic's protocol, with its own names for their parts.

using System.Collections.Generic;
using System.Linq;
using Members = System.Collections.Generic.Dictionary<string, object>;

namespace Playmimic
{
    public class Picture
    {
        public string name;
        public int height, width;
    }

    public class Telemetry
    {
        public string name;
        public int size;
    }

    public class Control
    {
        public string name, kind;
        public float low = -1, high = 1;
        public int options;
    }

    public class Hello
    {
        public float rate, match_seconds;
        public bool restart, saves;
        public float[][] bounds;
        public List<Picture> pictures = new List<Picture>();
        public List<Telemetry> telemetry = new List<Telemetry>();
        public List<Control> controls = new List<Control>();
        public string error;

        internal Members ToJson(string token) => new Members
        {
            ["protocol"] = 1, ["token"] = token, ["error"] = error,
            ["rate"] = rate, ["match_seconds"] = match_seconds,
            ["restart"] = restart, ["saves"] = saves, ["bounds"] = bounds,
            ["pictures"] = pictures.Select(each => new Members
            {
                ["name"] = each.name, ["height"] = each.height, ["width"] = each.width,
            }),
            ["telemetry"] = telemetry.Select(each => new Members { ["name"] = each.name, ["size"] = each.size }),
            ["controls"] = controls.Select(each => new Members
            {
                ["name"] = each.name, ["kind"] = each.kind,
                ["low"] = each.low, ["high"] = each.high, ["options"] = each.options,
            }),
        };
    }

    public class Request
    {
        public string kind, level, saved;
        public int seed;
        public float[] action;
        public bool pictures, real_time;

        internal static Request From(Members json) => new Request
        {
            kind = (string)json.Part("do"),
            level = (string)json.Part("level"),
            saved = (string)json.Part("saved"),
            seed = (int)(double)(json.Part("seed") ?? 0.0),
            action = json.Part("action") == null ? null : Json.Floats(json["action"]),
            pictures = true.Equals(json.Part("pictures")),
            real_time = true.Equals(json.Part("real_time")),
        };
    }

    public class State
    {
        public List<float> telemetry = new List<float>();
        public float reward;
        public float[] position;
        public List<string> events = new List<string>();
        public bool over;
        public bool? won;
        public string level;
        public double? seconds, memory;
        public List<string> log = new List<string>();
        public string error;

        internal Members ToJson(bool hasPictures) => new Members
        {
            ["telemetry"] = telemetry, ["reward"] = reward, ["position"] = position, ["events"] = events,
            ["over"] = over, ["won"] = won, ["level"] = level, ["seconds"] = seconds, ["memory"] = memory,
            ["log"] = log, ["error"] = error, ["pictures"] = hasPictures,
        };
    }
}

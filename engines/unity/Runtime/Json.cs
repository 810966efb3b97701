// JSON without reflection, which code stripping would break in a build.

using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Playmimic
{
    static class JsonMembers
    {
        /// <summary>Null for a missing member, as a null one is not written.</summary>
        public static object Part(this Dictionary<string, object> json, string key) => json.TryGetValue(key, out object value) ? value : null;
    }

    /// <summary>Reads objects as Dictionary, arrays as List, and all numbers as double.</summary>
    sealed class Json
    {
        static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        readonly string text;
        int at;

        Json(string text) { this.text = text; }

        public static Dictionary<string, object> ReadObject(string text) =>
            new Json(text).ReadValue() as Dictionary<string, object> ?? throw new FormatException("A JSON object was expected.");

        public static float[] Floats(object array) => ((List<object>)array).ConvertAll(each => (float)(double)each).ToArray();

        public static string Write(object value) => Append(new StringBuilder(), value).ToString();

        static StringBuilder Append(StringBuilder json, object value)
        {
            if (value == null) return json.Append("null");
            if (value is bool truth) return json.Append(truth ? "true" : "false");
            if (value is string words) return AppendString(json, words);
            if (value is int whole) return json.Append(whole.ToString(Invariant));
            // This spells NaN and Infinity as playmimic reads them, and it reports them as the game's fault.
            if (value is float || value is double) return json.Append(((IFormattable)value).ToString("R", Invariant));

            string comma = "";
            if (value is Dictionary<string, object> members)
            {
                json.Append('{');
                foreach (var member in members)
                {
                    if (member.Value == null) continue;
                    Append(AppendString(json.Append(comma), member.Key).Append(':'), member.Value);
                    comma = ",";
                }
                return json.Append('}');
            }
            json.Append('[');
            foreach (object item in (IEnumerable)value)
            {
                Append(json.Append(comma), item);
                comma = ",";
            }
            return json.Append(']');
        }

        static StringBuilder AppendString(StringBuilder json, string words)
        {
            json.Append('"');
            foreach (char letter in words)
            {
                if (letter < ' ') json.Append("\\u").Append(((int)letter).ToString("x4"));
                else if (letter == '"' || letter == '\\') json.Append('\\').Append(letter);
                else json.Append(letter);
            }
            return json.Append('"');
        }

        object ReadValue()
        {
            if (Skip("null")) return null;
            if (Skip("true")) return true;
            if (Skip("false")) return false;
            if (Skip("\"")) return ReadString();
            if (Skip("["))
            {
                var items = new List<object>();
                for (; !Skip("]"); Skip(",")) items.Add(ReadValue());
                return items;
            }
            if (Skip("{"))
            {
                var members = new Dictionary<string, object>();
                for (; !Skip("}"); Skip(","))
                {
                    string key = (string)ReadValue();
                    Skip(":");
                    members[key] = ReadValue();
                }
                return members;
            }
            int start = at;
            while (at < text.Length && ",]} ".IndexOf(text[at]) < 0) at++;
            return double.Parse(text.Substring(start, at - start), NumberStyles.Float, Invariant);
        }

        string ReadString()
        {
            var words = new StringBuilder();
            for (char letter; (letter = text[at++]) != '"';)
            {
                if (letter != '\\') words.Append(letter);
                else if ((letter = text[at++]) != 'u') words.Append("\"\\/\b\f\n\r\t"["\"\\/bfnrt".IndexOf(letter)]);
                else
                {
                    words.Append((char)Convert.ToInt32(text.Substring(at, 4), 16));
                    at += 4;
                }
            }
            return words.ToString();
        }

        bool Skip(string token)
        {
            while (at < text.Length && char.IsWhiteSpace(text[at])) at++;
            if (string.CompareOrdinal(text, at, token, 0, token.Length) != 0) return false;
            at += token.Length;
            return true;
        }
    }
}

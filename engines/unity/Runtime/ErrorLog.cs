using System.Collections.Generic;
using UnityEngine;

namespace Playmimic
{
    /// <summary>The errors that any thread logs. The build's own log goes to a file, unless it has -logFile -.</summary>
    sealed class ErrorLog
    {
        const int MaxErrors = 20, MaxLength = 2000;  // So that a step's fit in a message.

        readonly List<string> errors = new List<string>();

        public ErrorLog()
        {
            foreach (var type in new[] { LogType.Error, LogType.Assert, LogType.Exception })
                if (Application.GetStackTraceLogType(type) == StackTraceLogType.None)
                    Application.SetStackTraceLogType(type, StackTraceLogType.ScriptOnly);
            Application.logMessageReceivedThreaded += OnLogged;
        }

        public List<string> Take()
        {
            lock (errors)
            {
                var taken = new List<string>(errors);
                errors.Clear();
                return taken;
            }
        }

        void OnLogged(string message, string trace, LogType type)
        {
            if (type == LogType.Log || type == LogType.Warning) return;
            // playmimic takes an indented line for a part of the error above it.
            string error = $"ERROR: {Shortened(message)}\n{Shortened(trace)}".TrimEnd().Replace("\n", "\n  ");
            lock (errors)
                if (errors.Count < MaxErrors && !errors.Contains(error)) errors.Add(error);
        }

        static string Shortened(string text) => text?.Length > MaxLength ? text.Substring(0, MaxLength) : text;
    }
}

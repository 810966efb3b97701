// The connection to playmimic. With Messages.cs and Json.cs it needs no Unity, so any .NET game can use it.

using System;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using Members = System.Collections.Generic.Dictionary<string, object>;

namespace Playmimic
{
    public sealed class Link : IDisposable
    {
        readonly TcpClient client = new TcpClient(AddressFamily.InterNetwork) { NoDelay = true };
        readonly MemoryStream outgoing = new MemoryStream();
        readonly NetworkStream stream;
        readonly BinaryReader reader;
        readonly BinaryWriter writer;

        public static bool IsWanted => !string.IsNullOrEmpty(Environment.GetEnvironmentVariable("PLAYMIMIC_PORT"));

        public Link(Hello hello)
        {
            // Made first: playmimic waits only briefly for a hello, once it is connected to.
            var greeting = Json.Write(hello.ToJson(Environment.GetEnvironmentVariable("PLAYMIMIC_TOKEN")));
            client.Connect(IPAddress.Loopback, int.Parse(Environment.GetEnvironmentVariable("PLAYMIMIC_PORT")));
            stream = client.GetStream();
            reader = new BinaryReader(stream);
            writer = new BinaryWriter(outgoing);
            Send(greeting);
        }

        /// <summary>Waits for a request, and answers each listen meanwhile. A closed connection is a quit.</summary>
        public Request Receive(Func<float[]> personsAction)
        {
            for (string text; (text = ReceiveText()) != null;)
            {
                var request = Request.From(Json.ReadObject(text));
                if (request.kind != "listen") return request;
                Send(Json.Write(new Members { ["action"] = personsAction() }));
            }
            return new Request { kind = "quit" };
        }

        /// <summary>Pictures go in the order of the hello, each with its top row first.</summary>
        public void Send(State state, params byte[][] pictures) => Send(Json.Write(state.ToJson(pictures.Length > 0)), pictures);

        public void SendSaved(string saved) => Send(Json.Write(new Members { ["saved"] = saved }));

        public void SendRestored() => Send("{}");

        public void Dispose() => client.Close();

        string ReceiveText()
        {
            try
            {
                int length = reader.ReadInt32();
                byte[] bytes = reader.ReadBytes(length);
                return bytes.Length == length ? Encoding.UTF8.GetString(bytes) : null;
            }
            catch (IOException)
            {
                return null;
            }
        }

        // In one write, since each would be a packet of its own and wake playmimic.
        void Send(string json, params byte[][] pictures)
        {
            outgoing.SetLength(0);
            Append(Encoding.UTF8.GetBytes(json));
            foreach (byte[] picture in pictures) Append(picture);
            try
            {
                outgoing.WriteTo(stream);
            }
            catch (IOException)
            {
                // playmimic has gone, which the next Receive reports.
            }
        }

        void Append(byte[] message)
        {
            writer.Write(message.Length);
            writer.Write(message);
        }
    }
}

// playmimic's protocol. Nothing here needs Unity, so any .NET game can use it.

using System;
using System.Collections.Generic;
using System.IO;
using System.Net.Sockets;
using System.Runtime.Serialization;
using System.Runtime.Serialization.Json;

namespace Playmimic
{
    [DataContract]
    public class Picture
    {
        [DataMember] public string name;
        [DataMember] public int height, width;
    }

    [DataContract]
    public class Telemetry
    {
        [DataMember] public string name;
        [DataMember] public int size;
    }

    [DataContract]
    public class Control
    {
        [DataMember] public string name, kind;
        [DataMember] public float low = -1, high = 1;
        [DataMember] public int options;
    }

    [DataContract]
    public class Hello
    {
        [DataMember] public int protocol = 1;
        [DataMember] public string token;
        [DataMember] public float rate, match_seconds;
        [DataMember] public bool restart;
        [DataMember] public float[][] bounds;
        [DataMember] public List<Picture> pictures = new List<Picture>();
        [DataMember] public List<Telemetry> telemetry = new List<Telemetry>();
        [DataMember] public List<Control> controls = new List<Control>();
    }

    [DataContract]
    public class Request
    {
        [DataMember(Name = "do")] public string kind;
        [DataMember] public int seed;
        [DataMember] public string level;
        [DataMember] public float[] action;
        [DataMember] public bool pictures, real_time;
    }

    [DataContract]
    public class State
    {
        [DataMember] public List<float> telemetry = new List<float>();
        [DataMember] public float reward;
        [DataMember] public float[] position;
        [DataMember] public List<string> events = new List<string>();
        [DataMember] public bool over, pictures;
        [DataMember] public bool? won;
        [DataMember] public string level;
        [DataMember] public List<string> log = new List<string>();
        [DataMember] public string error;
    }

    public sealed class Link : IDisposable
    {
        readonly TcpClient client;
        readonly BinaryReader reader;
        readonly BinaryWriter writer;

        public static bool IsWanted => Environment.GetEnvironmentVariable("PLAYMIMIC_PORT") != null;

        public Link(Hello hello)
        {
            int port = int.Parse(Environment.GetEnvironmentVariable("PLAYMIMIC_PORT"));
            client = new TcpClient("127.0.0.1", port) { NoDelay = true };
            reader = new BinaryReader(client.GetStream());
            writer = new BinaryWriter(client.GetStream());
            hello.token = Environment.GetEnvironmentVariable("PLAYMIMIC_TOKEN");
            SendJson(hello);
        }

        /// <summary>Waits for a reset, a step or a quit, and answers each listen meanwhile.</summary>
        public Request Receive(Func<float[]> personsAction)
        {
            try
            {
                while (true)
                {
                    var data = new MemoryStream(reader.ReadBytes(reader.ReadInt32()));
                    var request = (Request)Json<Request>.Serializer.ReadObject(data);
                    if (request.kind != "listen") return request;
                    SendJson(new PersonsAction { action = personsAction() });
                }
            }
            catch (IOException)
            {
                return new Request { kind = "quit" };
            }
        }

        /// <summary>Pictures go in the order of the hello, each with its top row first.</summary>
        public void Send(State state, params byte[][] pictures)
        {
            state.pictures = pictures.Length > 0;
            SendJson(state);
            foreach (var picture in pictures) SendBytes(picture);
        }

        public void Dispose() => client.Close();

        void SendJson<T>(T message)
        {
            var data = new MemoryStream();
            Json<T>.Serializer.WriteObject(data, message);
            SendBytes(data.ToArray());
        }

        void SendBytes(byte[] bytes)
        {
            writer.Write(bytes.Length);
            writer.Write(bytes);
        }

        [DataContract]
        class PersonsAction
        {
            [DataMember] public float[] action;
        }

        static class Json<T>
        {
            public static readonly DataContractJsonSerializer Serializer =
                new DataContractJsonSerializer(typeof(T));
        }
    }
}

using System;
using System.Collections;
using UnityEngine;
using UnityEngine.Rendering;

namespace Playmimic
{
    /// <summary>Takes the bot's picture from the screen, or from a camera where Unity draws no screen.</summary>
    sealed class Pictures : MonoBehaviour
    {
        Vector2Int size;
        Action onDrawn;
        Texture2D full;
        byte[] picture;
        int frameOfPicture = -1;

        /// <summary>Null without pictures. `onDrawn` is called in each frame when the screen can be read.</summary>
        public static Pictures Create(Vector2Int size, Action onDrawn)
        {
            if (size.x <= 0 || size.y <= 0 || SystemInfo.graphicsDeviceType == GraphicsDeviceType.Null) return null;
            var holder = new GameObject("playmimic");
            DontDestroyOnLoad(holder);
            var pictures = holder.AddComponent<Pictures>();
            pictures.size = size;
            pictures.onDrawn = onDrawn;
            pictures.picture = new byte[3 * size.x * size.y];
            if (!Application.isBatchMode) pictures.StartCoroutine(pictures.WatchScreen());
            return pictures;
        }

        /// <summary>The screen has every camera and the overlay UI, in any render pipeline.</summary>
        public void ReadScreen()
        {
            if (Screen.width <= 0 || Screen.height <= 0) return;
            Read(null, Screen.width, Screen.height);
            frameOfPicture = Time.frameCount;
        }

        /// <summary>Three bytes a pixel, with the top row first.</summary>
        public byte[] Take()
        {
            if (frameOfPicture != Time.frameCount) ReadCamera();
            return picture;
        }

        IEnumerator WatchScreen()
        {
            var drawn = new WaitForEndOfFrame();
            while (true)
            {
                yield return drawn;
                onDrawn();
            }
        }

        void ReadCamera()
        {
            var view = Camera.main;
            if (!view) view = Array.Find(Camera.allCameras, each => !each.targetTexture);
            if (!view)
            {
                Array.Clear(picture, 0, picture.Length);
                return;
            }
            // In the screen's shape, so that it shows as much of the world as the screen would.
            bool hasScreen = Screen.width > 0 && Screen.height > 0;
            int width = hasScreen ? Screen.width : size.x, height = hasScreen ? Screen.height : size.y;
            var target = RenderTexture.GetTemporary(width, height, 24);
            Render(view, target);
            Read(target, width, height);
            RenderTexture.ReleaseTemporary(target);
        }

        static void Render(Camera view, RenderTexture target)
        {
#if UNITY_2022_3_OR_NEWER
            var request = new RenderPipeline.StandardRequest { destination = target };
            if (GraphicsSettings.currentRenderPipeline && RenderPipeline.SupportsRenderRequest(view, request))
            {
                RenderPipeline.SubmitRenderRequest(view, request);
                return;
            }
#endif
            var own = view.targetTexture;
            view.targetTexture = target;
            view.Render();
            view.targetTexture = own;
        }

        void Read(RenderTexture source, int width, int height)
        {
            if (!full || full.width != width || full.height != height)
            {
                if (full) Destroy(full);
                full = new Texture2D(width, height, TextureFormat.RGB24, false);
            }
            var active = RenderTexture.active;
            RenderTexture.active = source;
            full.ReadPixels(new Rect(0, 0, width, height), 0, 0);
            RenderTexture.active = active;
            Shrink(width, height);
        }

        // Each pixel is the mean of four samples. Unity's rows go from the bottom up.
        void Shrink(int width, int height)
        {
            var bytes = full.GetRawTextureData<byte>();
            int at = 0;
            for (int y = size.y - 1; y >= 0; y--)
            {
                int below = 3 * width * Sample(2 * y, size.y, height), above = 3 * width * Sample(2 * y + 1, size.y, height);
                for (int x = 0; x < size.x; x++)
                {
                    int left = 3 * Sample(2 * x, size.x, width), right = 3 * Sample(2 * x + 1, size.x, width);
                    for (int colour = 0; colour < 3; colour++, left++, right++)
                        picture[at++] = (byte)((bytes[below + left] + bytes[below + right] + bytes[above + left] + bytes[above + right]) / 4);
                }
            }
        }

        /// <summary>The full picture's pixel in the middle of this half of a small one's.</summary>
        static int Sample(int half, int smallSide, int fullSide) => (2 * half + 1) * fullSide / (4 * smallSide);
    }
}

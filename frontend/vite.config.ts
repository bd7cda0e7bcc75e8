import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: {
    outDir: "../src/kutna/studio/static",
    emptyOutDir: true,
    license: { fileName: "LICENSES.md" },
    chunkSizeWarningLimit: 1000,
    rollupOptions: {
      output: {
        // The bundle is committed. Fixed names, and libraries in a file of their own, keep its history small.
        entryFileNames: "assets/studio.js",
        chunkFileNames: "assets/[name].js",
        assetFileNames: "assets/[name][extname]",
        manualChunks: (id) => (id.includes("node_modules") ? "libraries" : undefined),
      },
      onwarn(warning, warn) {
        // Libraries mark modules "use client" for servers that render React, which the studio's does not.
        if (!["MODULE_LEVEL_DIRECTIVE", "SOURCEMAP_ERROR"].includes(warning.code ?? "")) warn(warning);
      },
    },
  },
});

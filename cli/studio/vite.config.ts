import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "fflate";
import { defineConfig, type Plugin } from "vite";

// Anywhere else, a build does not make Cargo compile again. The tests serve the page from there.
const outDir = process.env.STUDIO_DIST ?? "dist";

/** Node's own zlib gives other bytes in other versions, and the build must be reproducible. */
const compress: Plugin = {
  name: "compress",
  closeBundle() {
    for (const name of readdirSync(outDir).filter((name) => name !== "index.html")) {
      const path = join(outDir, name);
      writeFileSync(`${path}.gz`, gzipSync(readFileSync(path), { level: 9, mem: 12, mtime: 0 }));
      rmSync(path);
    }
  },
};

export default defineConfig({
  plugins: [compress],
  build: {
    outDir,
    emptyOutDir: true,
    license: { fileName: "licenses.txt" },
    modulePreload: false,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1024,
    // Older targets would have `light-dark()` rewritten.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    rolldownOptions: {
      output: { entryFileNames: "studio.js", assetFileNames: "studio[extname]" },
      checks: { moduleLevelDirective: false },
    },
  },
});

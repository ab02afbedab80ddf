import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import ts from "typescript-eslint";

export default ts.config(
  { ignores: ["dist", "test-results"] },
  js.configs.recommended,
  ts.configs.strict,
  { files: ["src/**"], ...hooks.configs.flat.recommended },
  {
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']",
          message: "Text from flows and records stays text.",
        },
      ],
    },
  },
);

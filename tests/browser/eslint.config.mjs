import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  // The report's scripts are joined into one page, where each uses the other's names.
  { files: ["src/report/page/*.js"], rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] }, languageOptions: { sourceType: "script" } },
];

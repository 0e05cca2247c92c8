// CommonJS, so that NODE_PATH can lead to the copy that scripts/lint installs.
const js = require("@eslint/js");

// The type checker knows each file's globals.
module.exports = [js.configs.recommended, { rules: { "no-undef": "off" } }];

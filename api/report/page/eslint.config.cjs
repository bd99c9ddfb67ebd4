// ESLint's recommended rules, for the page's scripts once they are joined as the page joins them.
module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { sourceType: "module", globals: require("globals").browser } },
];

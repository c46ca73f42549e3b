// The one script that a form with `challenge = true` loads.
import "../altcha_django/altcha.min.js";
// Its words, in the language of the page.
import "../altcha_django/i18n/all.js";

// The one script that a form with `challenge = true` loads.
import "../altcha_django/altcha.min.js";

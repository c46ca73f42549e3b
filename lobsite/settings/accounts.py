"""Signing in and signing up."""

from lobsite.settings import environment

SIGNUP = environment.choice("LOBSITE_SIGNUP", "invite", "open")

AUTH_USER_MODEL = "lobsite.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/sites/"

ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_SIGNUP_ENABLED = SIGNUP == "open"
ACCOUNT_EMAIL_VERIFICATION = "mandatory"

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

MFA_ADAPTER = "lobsite.accounts.adapters.MFAAdapter"

"""Where Lobsite departs from django-allauth's defaults."""

from allauth.mfa.adapter import DefaultMFAAdapter

from webhooks import encryption


class MFAAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return encryption.decrypt(encrypted_text)

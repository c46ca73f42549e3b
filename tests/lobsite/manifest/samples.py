EVERY_KEY = """\
site = "quiet-fox-4821"

[forms.contact]
webhook = "https://example.com/hooks/contact"
notify = ["ana@example.com"]
subject = "새 문의"
redirect = "https://example.com/thanks"
origins = ["https://example.com", "https://*.example.com"]
honeypot = "leave_blank"
challenge = false
files = true
retention_days = 365

[forms.contact.fields]
email = { type = "email", required = true, label = "Your e-mail" }
message = { type = "textarea", required = true, max_length = 5000 }
topic = { type = "choice", choices = ["sales", "support"] }
cv = { type = "file" }

[forms.contact.spam]
block = ["casino", "@spam.example"]
allow = ["@customer.example"]

[forms.newsletter]
"""

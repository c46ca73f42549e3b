from forms.models import counter, counts, mail, spam, traffic
from forms.models.site import Form, Plan, Site
from forms.models.submission import Submission, SubmissionStatus
from forms.models.upload import Upload

__all__ = [
    "Form",
    "Plan",
    "Site",
    "Submission",
    "SubmissionStatus",
    "Upload",
    "counter",
    "counts",
    "mail",
    "spam",
    "traffic",
]

from lobsite.models import deploy
from lobsite.models.operations import Heartbeat
from lobsite.models.team import Activity, Member, Role
from lobsite.models.token import Scope, Token
from lobsite.models.user import SetupKey, User

__all__ = ["Activity", "Heartbeat", "Member", "Role", "Scope", "SetupKey", "Token", "User", "deploy"]

"""Questions put to people, and their answers as a form's export gives them."""

from stakes.features.survey.answers.count import Counted, Responses, Unreadable, count_answers
from stakes.features.survey.answers.questions import SurveyQuestion, code_of

__all__ = ["Counted", "Responses", "SurveyQuestion", "Unreadable", "code_of", "count_answers"]

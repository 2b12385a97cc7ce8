"""Answers worked out from a page's text alone, for the loopback server and for people."""

import re


def quiz_winner(text):
    numbers = {n: int(number) for n, number in re.findall(r"\b([XYZ])[\s|]*(\d+)", text)[-3:]}
    return min(numbers, key=lambda name: abs(9 * numbers[name] - 2 * sum(numbers.values())))


def quiz_score(text):
    table = text.rpartition("Question A")[2].partition("Question B")[0]
    rows = re.findall(r"\d+–\d+[\s|]+(\d+)[\s|]+(\d+)", table)
    return sum(min(int(predicted), int(actual)) for predicted, actual in rows)


def quiz_wins(text):
    score, drawn = re.findall(r"scores (\d+), and the random number is (\d+)", text)[-1]
    return int(score) >= int(drawn)


def scripted_answer(call, choice=30):
    """Passes the quizzes, always chooses `choice`, and expects the same of everyone."""
    fields, text = call.schema["properties"], call.last_message
    if "quiz_winner" in fields:
        answer = {"quiz_winner": quiz_winner(text)}
    elif "quiz_score" in fields:
        answer = {"quiz_score": quiz_score(text), "quiz_wins": "Yes" if quiz_wins(text) else "No"}
    elif "tokens_1" in fields:
        count = int(re.search(r"\(0–5\).* from 0 to (\d+)", text)[1])
        answer = {f"tokens_{n}": count if n == (choice + 4) // 5 else 0 for n in range(1, 21)}
    elif "choice" in fields:
        answer = {"choice": choice}
    else:
        return None
    return {"explanation": "A <b>scripted</b> reply.", **answer}

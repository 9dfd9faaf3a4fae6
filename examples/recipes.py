"""Print the tutorial's data: made-up lines of recipes, as Label Studio would export them.

python examples/recipes.py > export.json
"""

import json
import random

TASK_COUNT = 300
#: As in a real project, some tasks are skipped and some spans are overlooked.
SHARE_SKIPPED = 0.03
SHARE_OVERLOOKED = 0.03
FILLERS = {
    "AMOUNT": "1|2|3|4|6|12|50|100|250|400|1/2|3/4|1.5|two|three|half a",
    "UNIT": "g|kg|ml|oz|cup|cups|tbsp|tsp|cans|slices|pinches|handfuls|bunches",
    "FOOD": "flour|sugar|brown sugar|butter|milk|olive oil|sesame oil|rice|wild rice|lentils|"
    "red lentils|tomatoes|cherry tomatoes|onions|spring onions|garlic|ginger|basil|parsley|mint|"
    "black pepper|sea salt|honey|maple syrup|soy sauce|fish sauce|lemon juice|lime juice|yoghurt|"
    "sour cream|cheddar|goat cheese|almonds|pine nuts|walnuts|raisins|dark chocolate|cocoa|oats|"
    "spinach|kale|carrots|leeks|celery|sweet potatoes|chickpeas|white beans|tofu|salmon|prawns|"
    "bacon|chicken stock|coconut milk|mustard|cumin|smoked paprika|cinnamon|vinegar|white wine|"
    "mushrooms|peas|apples|pears|figs|barley|noodles|bread|capers|olives|fennel|radishes|miso",
    "MANNER": "chopped|finely chopped|sliced|rinsed|toasted|fresh|warm|drained|cold|grated",
}
TEMPLATES = [
    "AMOUNT UNIT FOOD",
    "AMOUNT UNIT MANNER FOOD",
    "AMOUNT UNIT of FOOD , MANNER",
    "Add AMOUNT UNIT of FOOD and stir well .",
    "Mix the FOOD with the MANNER FOOD .",
    "Serve with FOOD or FOOD .",
    "Cook the FOOD for 10 minutes , then add the FOOD .",
    "Stir in AMOUNT UNIT FOOD and leave for 2 hours .",
    "Heat the oven to 200 degrees .",
    "Serve with MANNER FOOD on top .",
]


def make_task(number, rng):
    text = ""
    spans = []
    for slot in rng.choice(TEMPLATES).split():
        words = rng.choice(FILLERS[slot].split("|")) if slot in FILLERS else slot
        if text and words not in ".,":
            text += " "
        if slot in ("AMOUNT", "UNIT", "FOOD") and rng.random() > SHARE_OVERLOOKED:
            span = {"start": len(text), "end": len(text) + len(words), "text": words}
            spans.append(span | {"labels": [slot]})
        text += words

    is_skipped = rng.random() < SHARE_SKIPPED
    control = {"from_name": "label", "to_name": "text", "type": "labels"}
    results = [] if is_skipped else [control | {"value": span} for span in spans]
    annotation = {"id": number, "was_cancelled": is_skipped, "result": results}
    return {"id": number, "data": {"text": text}, "annotations": [annotation]}


if __name__ == "__main__":
    rng = random.Random(0)
    print(json.dumps([make_task(number + 1, rng) for number in range(TASK_COUNT)], indent=1))

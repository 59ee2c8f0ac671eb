"""The plans that lesson 08 compares."""

from nbutils.low_resource.training import Plan
from nbutils.translation import TEXTBOOK, recipe_for

# The laptop recipe, made smaller so that there is time for many runs.
PLAIN = Plan(**vars(recipe_for("laptop"))).but(
    width=96, feed_forward=256, encoder_layers=2, batch_size=64, steps=800, evaluations=4, max_epochs=10**6
)
REGULARISED = PLAIN.but(token_dropout=0.2, weight_decay=0.5)
BACK_TRANSLATED = REGULARISED.but(both_ways=True, steps=1600, back_translation_steps=800)
PRE_TRAINED = REGULARISED.but(denoising_steps=800, learning_rate=4e-3)  # the full rate would undo the first stage
# On 3,000 pairs it is scored every third epoch, and stops after six epochs with no gain.
PATIENT_TEXTBOOK = Plan(**vars(TEXTBOOK)).but(steps=72 * 100, evaluations=100, patience=2, max_epochs=10**6)

PLANS = {
    "textbook": PATIENT_TEXTBOOK,
    "plain": PLAIN,
    "regularised": REGULARISED,
    "pre-trained": PRE_TRAINED,
    "back-translated": BACK_TRANSLATED,
    "twice as long": REGULARISED.but(steps=1600),
    "1,000 merges": REGULARISED.but(merges=1000),
    "300 merges": REGULARISED.but(merges=300),
    "1,000 pairs": PLAIN.but(pairs=1000, steps=400),
    "9,000 pairs": PLAIN.but(pairs=9000, steps=1200),
    "all pairs": PLAIN.but(pairs=None, steps=1600),
}

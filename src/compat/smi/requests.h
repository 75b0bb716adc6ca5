/* What one of nvidia-smi's command lines would do, told from its words alone. */
#pragma once

#include "compat/flags.h"

typedef enum {
    SMI_READS_ONCE,
    SMI_READS_IN_A_LOOP,
    SMI_CHANGES,
    SMI_MAY_CHANGE, /* it has a word that we do not know */
} SmiEffect;

typedef struct {
    SmiEffect effect;
    char culprit[96]; /* the flag that does more than read, after its subcommand */
} SmiJudgement;

/* `words` are the arguments up to a NULL, without warptop's own. */
SmiJudgement smi_judge(char **words);

/* Whether nvidia-smi has a subcommand of this name, or such a flag outside of one. */
bool smi_knows_word(const char *word);

/* Reading recipes from JSON. */
#ifndef WF_CATALOG_RECIPES_H
#define WF_CATALOG_RECIPES_H

#include "fit/recipe.h"

typedef WF_LIST(wf_recipe) wf_recipes;

/* Adds the recipe, in place of any with its name. */
int wf_recipes_add(wf_scope *s, wf_recipes *recipes, const cJSON *object);
const wf_recipe *wf_recipes_find(const wf_recipes *recipes, const char *name);

#endif

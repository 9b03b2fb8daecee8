package project

import "github.com/tfhatch/tfhatch/internal/diag"

// What a unit says about destroying that Terragrunt passes over when it applies a saved plan.

func (c *unitConfig) applyOrDestroyHook() diag.Place {
	for _, kind := range []string{"before_hook", "after_hook"} {
		for _, hook := range c.layers().named(kind) {
			if !hook.get("if").is(false) && hook.get("commands").mayList("apply", "destroy") {
				return hook.place
			}
		}
	}
	return diag.Place{}
}

func (c *unitConfig) destroyExclusion() diag.Place {
	s, ok := c.layers().last("exclude")
	if !ok || s.get("if").is(false) || s.get("if").IsNull() || !s.get("actions").mayList("destroy", "all", "all_except_output") {
		return diag.Place{}
	}
	return s.place
}

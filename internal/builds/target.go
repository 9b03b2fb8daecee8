package builds

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// chooseTarget returns the stage to build, or "" for the last.
func chooseTarget(parsed *dockerfile, img *image, mentions []*mention, isShared bool) (string, Origin) {
	stages := parsed.stageNames()
	shipped := lists.Filter(mentions, func(m *mention) bool {
		// A compose file for a laptop counts only where it builds what production does, or tells several images apart.
		return m.purpose >= forShippingByHand || (m.purpose == forRunningLocally && (isFinal(m.target) || (isShared && m.target != "")))
	})
	own := naming(shipped, img.names)
	if len(own) == 0 && !isShared {
		own = lists.Filter(shipped, func(m *mention) bool { return m.target == "" || isFinal(m.target) })
	}
	if own = bestMentions(own, img.environment); len(own) > 0 {
		first := own[0]
		if slices.Contains(stages, first.target) && !slices.ContainsFunc(own, func(m *mention) bool { return m.target != first.target }) {
			return first.target, first.origin("built with this target")
		}
	}
	if stage := stageNamedLike(parsed, img); isShared && stage != "" {
		return stage, Origin{Reason: "the stage named like the image"}
	}
	if final := lists.Filter(stages, isFinal); len(final) == 1 && len(own) == 0 && endsInDevelopment(parsed) {
		return final[0], Origin{Reason: "the last stage is for development or tests"}
	}
	return "", Origin{}
}

func endsInDevelopment(parsed *dockerfile) bool {
	words := wordsOf(parsed.stages[len(parsed.stages)-1].name)
	return environmentOf(words) == "dev" || lists.ContainsAny(words, testWords)
}

func isFinal(stage string) bool {
	words := wordsOf(stage)
	return len(words) > 0 && len(lists.Without(words, finalStages)) == 0
}

// stageNamedLike is the one stage that has the best of an image's names, or "".
func stageNamedLike(parsed *dockerfile, img *image) string {
	products := parsed.products()
	for _, n := range img.names {
		best, score := highest(products, func(stage string) int {
			own := nameFrom(lists.Without(nameOf(stage).words, finalStages))
			switch {
			case own.equals(n):
				return len(n.words) + 1
			case len(lists.Without(own.words, n.words)) == 0:
				return len(lists.Without(own.words, vagueWords))
			}
			return 0
		})
		if score > 0 && len(best) == 1 {
			return best[0]
		}
	}
	return ""
}

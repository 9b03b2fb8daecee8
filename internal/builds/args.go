package builds

import (
	"slices"
	"strings"
)

// chooseArgs returns the arguments by which an image's build differs from that of another
// image from the same Dockerfile, as far as they are spelled out.
func chooseArgs(img *image, mentions []*mention) (map[string]string, Origin) {
	all := naming(mentions, img.names)
	own := bestMentions(all, img.environment)
	if len(own) == 0 {
		return nil, Origin{}
	}
	first, values := own[0], map[string]string{}
	others := filter(mentions, func(m *mention) bool {
		return m.purpose == first.purpose && m.environment == first.environment && !slices.Contains(all, m)
	})
	for arg, value := range first.args {
		differs := func(m *mention) bool { return m.args[arg] != value }
		// Only what names the program: an address for a laptop or a key must not reach the image.
		namesImage := slices.ContainsFunc(img.names, func(n name) bool { return len(n.overlap(properName(lastPart(value)))) > 0 })
		if namesImage && isKnown(value) && !strings.Contains(value, ":") && slices.ContainsFunc(others, differs) && !slices.ContainsFunc(own, differs) {
			values[arg] = value
		}
	}
	if len(values) == 0 {
		return nil, Origin{}
	}
	return values, first.origin("built with these arguments")
}

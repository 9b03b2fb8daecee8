package steps

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func withArticle(noun string) string {
	if strings.IndexAny(noun, "aeiou") == 0 {
		return "an " + noun
	}
	return "a " + noun
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// shortDigest keeps as much of a digest as Docker shows.
func shortDigest(digest string) string { return fmt.Sprintf("%.19s", digest) }

const longestListedValue = 60

func shortened(value string) string {
	if runes := []rune(value); len(runes) > longestListedValue {
		return string(runes[:longestListedValue]) + "…"
	}
	return value
}

func oneWord(answer string) error {
	if len(strings.Fields(answer)) != 1 {
		return errors.New("a name without spaces is required")
	}
	return nil
}

// age rounds down to the largest unit that gives two or more.
func age(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return count(int(d.Hours()/24), "day")
	case d >= 2*time.Hour:
		return count(int(d.Hours()), "hour")
	case d >= 2*time.Minute:
		return count(int(d.Minutes()), "minute")
	}
	return count(max(0, int(d.Seconds())), "second")
}

const listedNames = 4

// some lists the first few names.
func some(names []string) string {
	if len(names) > listedNames+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:listedNames], ", "), len(names)-listedNames)
	}
	return strings.Join(names, ", ")
}

// command quotes each word, so that the user's values stay text when it is pasted.
func command(words ...string) string { return shellescape.QuoteCommand(words) }

func sortedOnce(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}

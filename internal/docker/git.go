package docker

import (
	"path"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/secret"
)

// What git's knowledge adds to the verdicts on a context's files.

// spareTracked lets in what git tracks, unless the copy on the disk has a secret that git's lacks.
func (w *walk) spareTracked() {
	var doubtful []string
	for name, found := range w.secret {
		if found.unlessTracked {
			doubtful = append(doubtful, w.path(name))
		}
	}
	tracked := checkout.Tracked(doubtful)
	for name, found := range w.secret {
		shared, isTracked := tracked[w.path(name)]
		if !isTracked {
			continue
		}
		added := linesBeyond(plainText(w.head(name)), plainText(shared[:min(len(shared), headBytes)]))
		if delete(w.secret, name); holdsSecret(added) || ((found == isPrivateKey || found == isLogin) && added != "") {
			w.secret[name] = isEdited
		}
	}
}

// linesBeyond gives the lines of text that known lacks, whatever their endings.
func linesBeyond(text, known string) (added string) {
	for line := range strings.Lines(text) {
		if !strings.Contains("\n"+strings.ReplaceAll(known, "\r", "")+"\n", "\n"+strings.TrimRight(line, "\r\n")+"\n") {
			added += line
		}
	}
	return added
}

// holdsSecret takes lines of the form NAME=VALUE, as env files and var files have them.
func holdsSecret(text string) bool {
	return slices.ContainsFunc(envEntry.FindAllStringSubmatch(strings.ReplaceAll(text, "\r", ""), -1), func(entry []string) bool {
		return secret.Is(entry[2], entry[3]+entry[4]+entry[5]) || (entry[2] == "" && secret.IsValue(entry[0]))
	})
}

// withdrawnNames are of the kinds that may be shared on purpose. One that was taken out of git again was not.
var withdrawnNames = strings.Fields(`.env .env.local .env.*.local .env.prod .env.production .env.staging .envrc
	*.key *.p12 *.pfx id_rsa id_ecdsa id_ed25519 .netrc _netrc .pgpass .vault-token .git-credentials`)

// judgeHistories leaves out each repository's store of objects from which a file that is left out, a state or a plan could be restored.
func (w *walk) judgeHistories() {
	var globs []string
	for _, name := range secretNames {
		if name.verdict != isVarFile { // those are mostly harmless, and mostly committed
			globs = append(globs, name.glob)
		}
	}
	for _, store := range w.gitStores {
		top := strings.TrimSuffix("/"+checkout.WorkTreeFrom(w.path("."), path.Dir(store)), "/.")
		var paths []string
		for name, found := range w.secret {
			within, isWithin := strings.CutPrefix("/"+name, top+"/")
			if isWithin && found != isEdited && found != isHistory && found != isUnreadHistory && (found != isVarFile || holdsSecret(plainText(w.head(name)))) {
				paths = append(paths, within)
			}
		}
		holds, err := checkout.WasCommitted(w.path(path.Dir(store)), paths, globs)
		if err == nil && !holds {
			holds, err = checkout.WasDeleted(w.path(path.Dir(store)), withdrawnNames)
		}
		if err != nil {
			w.secret[path.Dir(store)] = isUnreadHistory
		} else if holds {
			w.secret[path.Dir(store)] = isHistory
		}
	}
}

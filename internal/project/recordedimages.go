package project

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// Repositories and their images among the values that a state records.

// RecordedRepository is the repository that a resource is, if it is one.
func RecordedRepository(resourceType string, values json.RawMessage) (Repository, bool) {
	var v struct {
		Project, Location, Name, ARN string
		RepositoryID                 string `json:"repository_id"`
	}
	if (resourceType != repositoryType && resourceType != ecrRepositoryType) || json.Unmarshal(values, &v) != nil {
		return Repository{}, false
	} else if resourceType == repositoryType {
		return Repository{Project: v.Project, Location: strings.ToLower(v.Location), ID: v.RepositoryID}, true
	}
	arn := parseARN(partialString(v.ARN))
	return Repository{ECR: true, Project: string(arn.account), Location: string(arn.region), ID: v.Name}, true
}

// ImagesIn finds the references to the repository's images in a resource's values, also within
// the JSON, YAML or script that a value may hold. The repository's own address is none.
func (r Repository) ImagesIn(values json.RawMessage) (refs []string) {
	text := string(values)
	if r.ID == "" || !strings.Contains(text, r.ID) {
		return nil
	}
	const version = `(?::\w[\w.-]*)?(?:@sha256:[0-9a-f]+)?`
	start := regexp.QuoteMeta(r.URI())
	if r.ECR {
		start = regexp.QuoteMeta(r.Project) + `\.dkr[.-]ecr(?:-fips)?\.` + regexp.QuoteMeta(r.Location) + `\.[a-z.]+/` + regexp.QuoteMeta(r.ID)
	} else if strings.HasSuffix(r.ID, "gcr.io") {
		start = `(?:` + start + `|` + regexp.QuoteMeta(r.ID+"/"+strings.Replace(r.Project, ":", "/", 1)) + `)`
	}
	// In ECR the repository's address is an image's too, where a setting for an image has it.
	pattern := regexp.MustCompile(`((?i:image\w*|repository)[\\":=\[ ]{1,9})?(` + start + `)([\w./-]*)(` + version + `)`)
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		isSetting, below, hasVersion := at[2] >= 0, text[at[6]:at[7]], at[8] < at[9]
		isWithinHost := at[4] > 0 && strings.ContainsAny(text[at[4]-1:at[4]], ".-")
		if !isWithinHost && ((r.ECR && below == "" && (hasVersion || isSetting)) || (!r.ECR && len(below) > 1 && below[0] == '/')) {
			refs = append(refs, text[at[4]:at[1]])
		}
	}
	return lists.Distinct(refs)
}

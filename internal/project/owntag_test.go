package project

import (
	"regexp"
	"strings"
	"testing"
)

func TestTagsAreValidAndNeverCollide(t *testing.T) {
	valid, seen := regexp.MustCompile(`^\w[\w.-]{0,63}$`), map[string]string{"latest": "a single environment"}
	long := strings.Repeat("a", 200)
	for _, path := range []string{"a/prod", "a-prod", "a.prod", "a_prod", "A/prod", "a prod", "本番", "検証", "本番/a", "-x", "x", "latest", ".", long, long + "b"} {
		tag := TagOf(strings.Split(path, "/")...)
		if !valid.MatchString(tag) || seen[tag] != "" {
			t.Errorf("%q has the tag %q, as has %q", path, tag, seen[tag])
		}
		seen[tag] = path
	}
	expect(t, "plain", TagOf("kensho", "blue"), "kensho.blue")
	expect(t, "none", TagOf(), "")
	expect(t, "accents", TagOf("pre\u0301prod"), TagOf("pr\u00e9prod"))
}

func TestImagesAreFoundInRecordedValues(t *testing.T) {
	const apps, api = "us-docker.pkg.dev/shop/apps", "111122223333.dkr.ecr.eu-west-1.amazonaws.com/api"
	google, _ := RecordedRepository(repositoryType, []byte(`{"project":"shop","location":"US","repository_id":"apps"}`))
	ecr, _ := RecordedRepository(ecrRepositoryType, []byte(`{"name":"api","arn":"arn:aws:ecr:eu-west-1:111122223333:repository/api"}`))
	for _, c := range []struct {
		repository   Repository
		values, want string
	}{
		{google, `{"template":[{"containers":[{"image":"` + apps + `/api:prod"}]}]}`, apps + "/api:prod"},
		{google, `{"script":"docker run ` + apps + `/a/b@sha256:0f\n"}`, apps + "/a/b@sha256:0f"},
		{google, `{"image":"` + apps + `-old/api:prod","registry":"` + apps + `","prefix":"` + apps + `/"}`, ""},
		{google, `{"image":"x-` + apps + `/api"}`, ""},
		{Repository{Project: "shop", Location: "us", ID: "gcr.io"}, `{"a":"gcr.io/shop/api","b":"eu.gcr.io/shop/web"}`, "gcr.io/shop/api"},
		{ecr, `{"container_definitions":"[{\"image\":\"` + api + `:v2\"}]"}`, api + ":v2"},
		{ecr, `{"container_definitions":"[{\"image\":\"` + api + `\"}]"}`, api},
		{ecr, `{"image_uri":"` + api + `@sha256:0f"}`, api + "@sha256:0f"},
		{ecr, `{"values":["image:\n  repository: ` + api + `\n"]}`, api},
		{ecr, `{"image":"` + api + `-admin:v2","other":"` + api + `/admin:v2","value":"` + api + `"}`, ""},
	} {
		expect(t, c.values, strings.Join(c.repository.ImagesIn([]byte(c.values)), " "), c.want)
	}
}

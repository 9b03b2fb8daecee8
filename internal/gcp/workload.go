package gcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"google.golang.org/api/googleapi"
)

// RunKind is a kind of Cloud Run workload.
type RunKind string

// The kinds.
const (
	Service    RunKind = "service"
	Job        RunKind = "job"
	WorkerPool RunKind = "worker pool"
)

func (k RunKind) path(name RunName) string {
	if k == WorkerPool {
		return name.in("workerPools")
	}
	return name.in(string(k) + "s")
}

// workload is a service, job or worker pool as Cloud Run sent it. The generated
// types would not do for sending it back: they drop fields that they do not
// know, and zeros that mean something, such as a job's maxRetries.
type workload struct {
	kind   RunKind
	fields jsonObject
}

type jsonObject = map[string]any

// template returns what holds the containers, or nil.
func (w workload) template() jsonObject {
	template, _ := w.fields["template"].(jsonObject)
	if w.kind == Job {
		template, _ = template["template"].(jsonObject)
	}
	return template
}

func (w workload) containers() []jsonObject {
	listed, _ := w.template()["containers"].([]any)
	containers := make([]jsonObject, len(listed))
	for i := range listed {
		containers[i], _ = listed[i].(jsonObject)
	}
	return containers
}

func (w workload) images() []string {
	var images []string
	for _, container := range w.containers() {
		image, _ := container["image"].(string)
		images = append(images, image)
	}
	return images
}

func (a *Account) readWorkload(ctx context.Context, kind RunKind, name RunName) (workload, error) {
	w := workload{kind: kind}
	err := a.callRun(ctx, http.MethodGet, kind.path(name), nil, &w.fields)
	return w, err
}

// callRun sends one request to Cloud Run's v2 API, and fails as the generated client does.
func (a *Account) callRun(ctx context.Context, method, path string, body jsonObject, answer any) error {
	var payload io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return err
		}
		payload = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, a.run.BasePath+"v2/"+path, payload)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := googleapi.CheckResponse(response); err != nil {
		return err
	}
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	return decoder.Decode(answer)
}

// Images returns the images in a workload's template, by container. An absent workload has none.
func (a *Account) Images(ctx context.Context, kind RunKind, name RunName) ([]string, error) {
	w, err := a.readWorkload(ctx, kind, name)
	if IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return w.images(), nil
}

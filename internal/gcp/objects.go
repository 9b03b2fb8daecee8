package gcp

import (
	"context"

	"google.golang.org/api/storage/v1"
)

// ObjectNames lists a bucket's live objects, and stops after the page that reaches limit. An absent bucket has none.
func (a *Account) ObjectNames(ctx context.Context, bucket string, limit int) (names []string, isCutShort bool, err error) {
	api, err := storage.NewService(ctx, a.optionsAt(a.config.Endpoints.Storage)...)
	if err != nil {
		return nil, false, err
	}
	for call := api.Objects.List(bucket).Fields("nextPageToken", "items(name)").Context(ctx); len(names) < limit; {
		page, err := call.Do()
		if IsNotFound(err) {
			return nil, false, nil
		} else if err != nil {
			return nil, false, err
		}
		for _, object := range page.Items {
			names = append(names, object.Name)
		}
		if page.NextPageToken == "" {
			return names, false, nil
		}
		call.PageToken(page.NextPageToken)
	}
	return names, true, nil
}

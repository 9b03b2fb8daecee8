package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// ObjectNames lists a bucket's live objects, and stops after the page that reaches limit. An absent bucket has none.
func (a *Account) ObjectNames(ctx context.Context, bucket string, limit int) (names []string, isCutShort bool, err error) {
	pages := s3.NewListObjectsV2Paginator(a.s3(), &s3.ListObjectsV2Input{Bucket: &bucket})
	for pages.HasMorePages() && len(names) < limit {
		page, err := pages.NextPage(ctx)
		if hasCode(err, "NoSuchBucket") {
			return nil, false, nil
		} else if err != nil {
			return nil, false, a.explainRegion(ctx, bucket, err)
		}
		for _, object := range page.Contents {
			names = append(names, aws.ToString(object.Key))
		}
	}
	return names, pages.HasMorePages(), nil
}
